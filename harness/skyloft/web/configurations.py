"""dl-fldigi's lists of flights and of payloads, in the form of habitat's views."""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from aiohttp import web

from skyloft.archive.configurations.catalogue import catalogue_of
from skyloft.archive.configurations.describing import milliseconds
from skyloft.couch import Database, Json
from skyloft.web.context import caller_of, parse_json, reply
from skyloft.web.refusal import Refusal

_View = Callable[[dict[str, Json]], Iterator[Json]]


def routes(database: Database) -> list[web.RouteDef]:
    views = {
        "flight/_view/end_start_including_payloads": _flights,
        "payload_configuration/_view/name_time_created": _payloads,
    }
    return [
        web.get(f"/{name}/_design/{path}", partial(_answer, database, view))
        for name in {"habitat", database.name}
        for path, view in views.items()
    ]


def _seconds(time: str) -> int:
    return milliseconds(time) // 1000


def _flights(docs: dict[str, Json]) -> Iterator[Json]:
    """A row for each approved flight, and after it one for each configuration that it lists."""
    for id, doc in docs.items():
        if doc["type"] == "flight" and doc["approved"]:
            key = [_seconds(doc["end"]), _seconds(doc["start"]), id]
            yield {"id": id, "key": [*key, 0], "value": doc.get("payloads"), "doc": doc}
            for listed in doc.get("payloads", ()):
                yield {
                    "id": id,
                    "key": [*key, 1],
                    "value": {"_id": listed},
                    "doc": docs.get(listed),
                }


def _payloads(docs: dict[str, Json]) -> Iterator[Json]:
    for id, doc in docs.items():
        if doc["type"] == "payload_configuration":
            key = [doc["name"], _seconds(doc["time_created"])]
            yield {"id": id, "key": key, "value": None, "doc": doc}


def _order(value: Any) -> tuple[Any, ...]:
    """Near enough to CouchDB's: numbers, then text whatever its case, then lists, then objects."""
    if isinstance(value, list):
        return 3, [_order(item) for item in value]
    if isinstance(value, str):
        return 2, value.casefold()
    return (1, value) if isinstance(value, int | float) else (0 if value is None else 4,)


async def _answer(database: Database, view: _View, request: web.Request) -> web.Response:
    await caller_of(request)
    contents = await asyncio.to_thread(catalogue_of(database).recent)
    rows = sorted(view(contents.docs), key=lambda row: (_order(row["key"]), row["id"]))
    total, offset, query = len(rows), 0, request.query
    if unknown := sorted(query.keys() - {"startkey", "endkey", "include_docs"}):
        raise Refusal(400, "bad_request", f"this list does not take {unknown[0]}")
    if "startkey" in query:
        first = _order(parse_json(query["startkey"], "startkey"))
        rows = [row for row in rows if _order(row["key"]) >= first]
        offset = total - len(rows)
    if "endkey" in query:
        last = _order(parse_json(query["endkey"], "endkey"))
        rows = [row for row in rows if _order(row["key"]) <= last]
    if query.get("include_docs") != "true":
        rows = [{key: row[key] for key in ("id", "key", "value")} for row in rows]
    return reply({"total_rows": total, "offset": offset, "rows": rows})

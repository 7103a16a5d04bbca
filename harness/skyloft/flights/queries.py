"""Reading the archive's views."""

import itertools
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from skyloft.couch import Database, Json
from skyloft.flights.records import Listener, Payload, Point

# The views compare keys as bytes, and in that order `{}` is not the highest value.
NEVER = 2**53


def to_datetime(milliseconds: float) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)


def track_range(payload: str, start: datetime | None = None, end: datetime | None = None) -> Json:
    """The query for a payload's rows in the track view. Both ends are included."""
    first = round(start.timestamp() * 1000) if start else -NEVER
    last = round(end.timestamp() * 1000) if end else NEVER
    # CouchDB refuses a range that runs backwards, so one is made empty instead.
    end_key = [payload, last, NEVER] if first <= last else [payload, first]
    return {"startkey": [payload, first], "endkey": end_key, "reduce": False}


def points(rows: Iterable[Json]) -> Iterator[Point]:
    """Track rows as points: those with the same time and position are one."""
    moment = -NEVER
    current: dict[tuple[float, float, float | None], Point] = {}
    for row in rows:
        if row["key"][1] != moment:
            yield from current.values()
            moment, current = row["key"][1], {}
        latitude, longitude, altitude, receivers = row["value"]
        data = doc["data"] if (doc := row.get("doc")) else None
        if point := current.get((latitude, longitude, altitude)):
            point.receivers = list(dict.fromkeys(point.receivers + receivers))
            point.data = data and data | (point.data or {})
        else:
            point = Point(to_datetime(moment), latitude, longitude, altitude, receivers, data)
            current[latitude, longitude, altitude] = point
    yield from current.values()


def latest(
    database: Database, view: str, until: datetime | None = None, **params: int
) -> Iterator[tuple[int, list[Json]]]:
    """For each name that starts a key in this view, its number of rows and its last row or rows."""
    edge = round(until.timestamp() * 1000) if until else NEVER
    groups = database.rows(view, page_size=500, group_level=1)
    while page := list(itertools.islice(groups, 500)):
        last = {"descending": True, "reduce": False, "limit": 1, **params}
        queries = [{"startkey": [*row["key"], edge], "endkey": row["key"], **last} for row in page]
        for group, rows in zip(page, database.pages(view, queries), strict=True):
            if rows:
                yield group["value"], rows


def payloads(database: Database) -> Iterator[Payload]:
    for count, [row] in latest(database, "archive/track"):
        yield Payload(row["key"][0], count, to_datetime(row["key"][1]), *row["value"][:3])


def listeners(database: Database, until: datetime | None = None) -> Iterator[Listener]:
    heard = {row["key"][0]: (n, row) for n, [row] in latest(database, "archive/receptions", until)}
    placed = {
        row["key"][0]: row for _, [row] in latest(database, "archive/listener_positions", until)
    }
    described = {
        row["key"][0]: row
        for _, [row] in latest(database, "archive/listener_info", until, include_docs=True)
    }
    for callsign in sorted(heard.keys() | placed.keys() | described.keys()):
        count, reception = heard.get(callsign, (0, None))
        position, info = placed.get(callsign), described.get(callsign)
        last_seen = max(row["key"][1] for row in (reception, position, info) if row)
        latitude, longitude, chase = position["value"] if position else (None, None, False)
        data = info and info["doc"] and info["doc"]["data"]
        details = {k: v for k, v in data.items() if k != "callsign"} if data else None
        yield Listener(callsign, count, to_datetime(last_seen), latitude, longitude, chase, details)

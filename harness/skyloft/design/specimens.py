"""Choosing real documents to try new code on: of every kind that can be found quickly."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import orjson

from skyloft.couch import Database, Follower, Json
from skyloft.design.document import views
from skyloft.errors import CouchError, Unavailable

# The first few are taken as they come, and after them only those of a new kind or shape.
_ANY, _OF_A_KIND, _OF_A_SHAPE, _MOST = 200, 30, 3, 600
# The engine's heap has to hold a document several times over.
_LARGEST, _MOST_BYTES = 500_000, 4_000_000
_AT_EACH_END, _PAGE = 500, 50
# A search for a kind that is not there reads the whole database.
_SEARCHABLE = 100_000


def choose(database: Database, live: list[Json], tests: set[tuple[str, str]]) -> list[Json]:
    """`live` are its design documents, and `tests` the fields and values that code looks for."""
    chosen = _Chosen(tests)
    newest = Follower(database, page_size=_PAGE, descending=True).peek().rows
    chosen.offer(database.fetch(row["id"] for row in newest).values())
    for design in live:
        for view in views(design):
            # What a view finds today reaches the branch of its map that matters.
            with suppress(CouchError, Unavailable):
                name = f"{design['_id'].removeprefix('_design/')}/{view}"
                rows = database.page(name, limit=_OF_A_SHAPE, reduce=False, update="false")
                chosen.offer(database.fetch(row["id"] for row in rows).values())
    count = database.request("GET")["doc_count"]
    for descending in (False, True)[: 1 + (count > _AT_EACH_END)]:
        found = database.rows("_all_docs", _PAGE, include_docs=True, descending=descending)
        chosen.offer(row["doc"] for row in islice(found, _AT_EACH_END) if row["doc"])
    if 2 * _AT_EACH_END < count <= _SEARCHABLE:
        with suppress(CouchError, Unavailable):
            _search(database, chosen, tests)
    return list(chosen.docs.values())


class _Chosen:
    def __init__(self, tests: set[tuple[str, str]]) -> None:
        self.docs: dict[str, Json] = {}
        self._tests = sorted(tests)
        self._counts = Counter[str]()
        self._bytes = 0

    def offer(self, docs: Iterable[Json]) -> None:
        for doc in docs:
            size = len(orjson.dumps(doc))
            if doc["_id"] in self.docs or doc["_id"].startswith("_design/") or size > _LARGEST:
                continue
            kind = str([doc.get("type"), *(doc.get(key) == value for key, value in self._tests)])
            shape = kind + str(sorted((key, type(doc[key]).__name__) for key in doc))
            rare = self._counts[kind] < _OF_A_KIND and self._counts[shape] < _OF_A_SHAPE
            room = 2 if not self._counts[kind] else 1 if rare else _ANY / _MOST
            if len(self.docs) < room * _MOST and self._bytes < room * _MOST_BYTES:
                self.docs[doc["_id"]] = doc
                self._counts.update([kind, shape])
                self._bytes += size


def _search(database: Database, chosen: _Chosen, tests: set[tuple[str, str]]) -> None:
    """Look for the kinds that are still missing, in one pass through the ids."""
    after = ""
    for _ in range(_OF_A_KIND):
        docs = chosen.docs.values()
        missing = [{f: value} for f, value in tests if all(d.get(f) != value for d in docs)]
        types = sorted({doc["type"] for doc in docs if isinstance(doc.get("type"), str)})
        other = {"type": {"$type": "string", "$nin": types}}
        query = {"selector": {"_id": {"$gt": after}, "$or": [*missing, other]}, "limit": 1}
        if not (found := database.request("POST", "/_find", query)["docs"]):
            return
        chosen.offer(found)
        after = found[0]["_id"]

"""Notes: what an admin says about a payload, kept apart from its sentences and applied on reading.

A note never changes, and a later one overrules an earlier. So notes replicate, heal and restore
with no conflict, and no upload can undo one. Their times are Unix milliseconds.
"""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal, Self

from skyloft.archive.queries import EVER
from skyloft.couch import Database, Json
from skyloft.errors import CouchError, SkyloftError
from skyloft.policy import NOTE_PREFIX

Kind = Literal["hide", "unhide", "flight", "expect", "purge"]


class NoteRefused(SkyloftError):
    """The account may not write notes, or a field is wrong."""


class Notes:
    """All of an archive's notes, as they stood when they were loaded."""

    def __init__(self, docs: Iterable[Json] = ()) -> None:
        self.all = sorted(docs, key=lambda doc: (doc["time"], doc["_id"]))
        self._by_payload: dict[str | None, list[Json]] = defaultdict(list)
        for doc in self.all:
            self._by_payload[doc.get("payload")].append(doc)

    @classmethod
    def load(cls, database: Database) -> Self:
        ids: Json = {"startkey": NOTE_PREFIX, "endkey": f"{NOTE_PREFIX}~"}
        docs = (row["doc"] for row in database.rows("_all_docs", **ids, include_docs=True))
        return cls(doc for doc in docs if doc and doc.get("type") == "note")

    def about(self, payload: str, *kinds: Kind) -> list[Json]:
        """A payload's notes of these kinds, the oldest first."""
        return [doc for doc in self._by_payload.get(payload, ()) if doc["kind"] in kinds]

    def hidden(self, payload: str) -> list[tuple[int, int]]:
        """The hidden stretches, in order and apart. Both ends of each are included."""
        ranges: list[tuple[int, int]] = []
        for doc in self.about(payload, "hide", "unhide"):
            since, until = doc.get("since", -EVER), doc.get("until", EVER)
            sides = [(a, min(b, since - 1)) for a, b in ranges]
            sides += [(max(a, until + 1), b) for a, b in ranges]
            ranges = [(a, b) for a, b in sides if a <= b]
            if doc["kind"] == "hide":
                ranges.append((since, until))
        return sorted(ranges)


def write(database: Database, kind: Kind, payload: str | None, **fields: Any) -> Json:
    """Add a note, leaving out the fields that are None, and return it."""
    # It has to overrule the others even if this machine's clock is behind their writers'.
    after = [doc["time"] + 1 for doc in Notes.load(database).all if doc.get("payload") == payload]
    now = time.time_ns() // 1_000_000
    doc = {
        "_id": NOTE_PREFIX + secrets.token_hex(12),
        "type": "note",
        "kind": kind,
        "time": now if kind == "purge" else max([now, *after]),
    }
    doc |= {k: v for k, v in {"payload": payload, **fields}.items() if v is not None}
    try:
        database.put(doc)
    except CouchError as error:
        if error.error == "forbidden":
            raise NoteRefused(error.reason) from None
        if error.error != "conflict":  # A request whose reply was lost conflicts with itself.
            raise
    return doc

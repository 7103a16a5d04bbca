"""Removing a payload's or a listener's data for good. The `purge` handler decides what goes.

A purge is a note, so it reaches every replica. Each site's healer holds to it whatever arrives
later from a site that had not heard of it.
"""

import itertools
from collections.abc import Iterable
from functools import partial

import orjson

from skyloft.archive import notes
from skyloft.archive.calls import lists
from skyloft.archive.notes import Notes
from skyloft.archive.queries import POSITIONS, READINGS, counts, stretch
from skyloft.couch import Database, Json
from skyloft.errors import SkyloftError
from skyloft.policy import NOTE_PREFIX, fold
from skyloft.retry import until_settled

_BATCH = 400
_BY_CALLSIGN = ("archive/receptions", POSITIONS, "archive/listener_info")


class Purge:
    """One purge, of either a `payload` or a `listener` in any letter case."""

    def __init__(self, database: Database, payload: str | None, listener: str | None) -> None:
        if bool(payload) == bool(listener):
            raise SkyloftError("a purge is of either a payload or a listener")
        self._database = database
        self._payload = payload
        self._listener = listener

    def ids(self) -> set[str]:
        """The documents that hold something of it now."""
        ranges = [(READINGS, self._payload)] if self._payload else []
        for view in _BY_CALLSIGN if self._listener else ():
            spellings = counts(self._database, view)
            ranges += [(view, c) for c in spellings if fold(c) == fold(self._listener or "")]
        return {
            row["id"]
            for view, name in ranges
            for row in self._database.rows(view, **stretch(name), reduce=False)
        }

    def carry_out(self) -> int:
        """Return how many documents were removed or changed. It needs a server admin."""
        database = self._database
        if not database.couch.is_admin():
            raise SkyloftError("purging needs a server admin's name and password in the address")
        note = notes.write(database, "purge", self._payload, listener=self._listener)
        ids = self.ids()
        _apply(database, [note], ids)
        # Until they are compacted, the files still hold the old revisions and rows.
        database.page(READINGS, limit=0)
        for path in ("/_compact", "/_compact/archive"):
            database.request("POST", path)
        return len(ids)


class Sweeper:
    """Holds the documents that change to the purges that there have been."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._purges: list[Json] = []

    def sweep(self, changed: list[str] | None) -> None:
        """`changed` is None at the start, when anything may have."""
        ids = set(changed or ())
        purges = self._purges
        if changed is None or any(id.startswith(NOTE_PREFIX) for id in ids):
            purges = [doc for doc in Notes.load(self._database).all if doc["kind"] == "purge"]
        for note in purges:
            if note not in self._purges:
                ids |= Purge(self._database, note.get("payload"), note.get("listener")).ids()
        if purges:
            _apply(self._database, purges, (id for id in ids if not id.startswith("_design/")))
        self._purges = purges


def _apply(database: Database, purges: list[Json], ids: Iterable[str]) -> None:
    ids = iter(ids)
    while batch := set(itertools.islice(ids, _BATCH)):
        until_settled(partial(_round, database, purges), batch)


def _round(database: Database, purges: list[Json], ids: set[str]) -> set[str]:
    """Returns the ids that somebody else wrote to meanwhile."""
    docs = (doc for leaves in database.leaves(ids) for doc in leaves if not doc.get("_deleted"))
    rows = []
    for some in lists(map(orjson.dumps, docs)):
        body = b'{"notes":%b,"docs":%b}' % (orjson.dumps(purges), some)
        rows += database.save(database.call("archive", "purge", body)["save"])
    if refused := [row["reason"] for row in rows if row.get("error") == "forbidden"]:
        raise SkyloftError(f"a purge was refused: {refused[0]}")
    return {row["id"] for row in rows if "error" in row}

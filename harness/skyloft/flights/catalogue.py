"""Every payload's summary, kept between runs so that a list need not read every sentence.

A summary stands while the changes feed shows nothing of its payload, and the payload's number of
rows is the same. The number is what shows a sentence that was deleted, or re-parsed as another's.
"""

import hashlib
import itertools
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from skyloft.archive import queries
from skyloft.archive.notes import Notes
from skyloft.archive.queries import EVER, READINGS
from skyloft.archive.store import Store
from skyloft.couch import Follower, Json
from skyloft.flights import changes, views
from skyloft.flights.summary import Summary
from skyloft.state import write_private

if TYPE_CHECKING:
    from skyloft.flights.history import History

# Reading a change costs about as much as reading this many rows of the view.
CHANGE_COST = 6
# Up to this many payloads are counted one by one, which is quicker than counting all.
FEW = 50


@cache
def _edition() -> str:
    """Summaries that another version of this package made are not used."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def _number(sequence: str) -> int:
    return int(sequence.partition("-")[0])


class Catalogue:
    """Safe to share between threads and processes. With no `file` it lasts only in memory."""

    def __init__(
        self, store: Store, file: Path | None, history: Callable[[str], "History"]
    ) -> None:
        self._store = store
        self._database = store.database
        self._file = file
        self._history = history
        self._lock = threading.Lock()
        self._stamp: list[str] = []
        self._rows: dict[str, int] = {}
        self._summaries: dict[str, Summary] = {}

    def summaries(self, payload: str | None = None) -> dict[str, Summary]:
        """All of them as they are now, or only one payload's."""
        with self._lock:
            if not self._stamp:
                self._load()
            moved = self._catch_up()
            wanted = [name for name in self._rows if payload in (None, name)]
            if missing := [name for name in wanted if name not in self._summaries]:
                self._summaries.update((h.payload, Summary.of(h)) for h in self._read(missing))
            if moved or missing:
                self._save()
            return {name: self._summaries[name] for name in wanted if name in self._summaries}

    def forget(self) -> None:
        with self._lock:
            self._stamp, self._rows, self._summaries = [], {}, {}
            if self._file:
                self._file.unlink(missing_ok=True)

    def _catch_up(self) -> bool:
        """Drop the summaries that no longer stand, and say whether the database has changed."""
        about = self._database.request("GET")
        keys = ("instance_start_time", "purge_seq", "update_seq")
        stamp = [_edition(), *(str(about.get(key)) for key in keys)]
        if stamp == self._stamp:
            return False
        touched = self._touched(stamp)
        rows = self._recount(touched)
        self._summaries = {
            name: summary
            for name, summary in self._summaries.items()
            if touched is not None and name not in touched and rows.get(name) == self._rows[name]
        }
        self._stamp, self._rows = stamp, rows
        return True

    def _recount(self, touched: set[str] | None) -> dict[str, int]:
        """Each payload's number of rows. While the total adds up, the untouched ones' stand."""
        if touched is not None and len(touched) <= FEW:
            ranges = [{"startkey": [name], "endkey": [name, EVER]} for name in touched]
            pages = self._database.pages(READINGS, [{}, *ranges])
            total, *counts = (sum(row["value"] for row in page) for page in pages)
            rows = self._rows | dict(zip(touched, counts, strict=True))
            if sum(rows.values()) == total:
                return {name: rows[name] for name in sorted(rows) if rows[name]}
        return queries.counts(self._database)

    def _touched(self, stamp: list[str]) -> set[str] | None:
        """The payloads that have changed, or None if it is quicker to suppose that all have."""
        if not self._summaries or stamp[:-1] != self._stamp[:-1]:
            return None
        waiting = _number(stamp[-1]) - _number(self._stamp[-1])
        at_stake = sum(self._rows[name] for name in self._summaries)
        if not 0 <= waiting * CHANGE_COST <= at_stake:
            return None
        touched: set[str] = set()
        for page in Follower(self._database, self._stamp[-1], include_docs=True).pages():
            changed = changes.read(self._database, page.rows)
            if changed.sweeping:
                return None
            touched |= changed.noted | {row["key"][0] for row in changed.rows}
            if _number(page.end) >= _number(stamp[-1]):
                break
        return touched

    def _read(self, names: list[str]) -> Iterable["History"]:
        if len(names) == 1:
            return [self._history(names[0])]
        notes = Notes.load(self._database)
        # Neighbours in the view are read in one go, which spares a request for each.
        wanted = set(names)
        runs = (list(run) for on, run in itertools.groupby(self._rows, wanted.__contains__) if on)
        return (h for run in runs for h in views.histories(self._store, notes, run[0], run[-1]))

    def _load(self) -> None:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            saved: Json = orjson.loads(self._file.read_bytes()) if self._file else {}
            if saved["stamp"][0] == _edition():
                summaries = {name: Summary.from_json(s) for name, s in saved["summaries"].items()}
                self._stamp, self._rows, self._summaries = saved["stamp"], saved["rows"], summaries

    def _save(self) -> None:
        self._summaries = {n: s for n, s in self._summaries.items() if n in self._rows}
        if self._file:
            saved = {"stamp": self._stamp, "rows": self._rows, "summaries": self._summaries}
            with suppress(OSError):  # A folder that cannot be written only makes lists slower.
                write_private(self._file, orjson.dumps(saved).decode())

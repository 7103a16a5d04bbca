"""The archive as it changes, for services that watch flights."""

import threading
import time
from dataclasses import dataclass, field

from skyloft.couch import Follower, Json
from skyloft.errors import SkyloftError
from skyloft.flights import changes, summary, views
from skyloft.flights.archive import Archive
from skyloft.flights.history import History
from skyloft.flights.records import Flight
from skyloft.flights.summary import Summary

# With more changes than this waiting, it is cheaper to read again what is being watched.
BULK = 1_000
# Beyond this many transmissions in memory, payloads that nobody has asked for lately are dropped.
TRANSMISSIONS, IDLE_SECONDS = 50_000, 300


@dataclass(frozen=True)
class Change:
    """An empty one is a heartbeat."""

    payloads: frozenset[str] = frozenset()
    #: For each payload that has new or changed sentences, the latest one's time in milliseconds.
    times: dict[str, int] = field(default_factory=dict)
    #: Every changed document that is not a sentence.
    documents: list[Json] = field(default_factory=list)
    #: Anything may have changed.
    reset: bool = False
    error: str | None = None


@dataclass
class _Watched:
    history: History | None = None
    #: The time of each document in the history.
    times: dict[str, int] = field(default_factory=dict)
    #: Rows that are not in it yet, and None for each document that has gone to another payload.
    waiting: dict[str, Json | None] = field(default_factory=dict)
    asked: float = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class Live:
    """Reads a payload once, and keeps it up to date from the changes feed.

    One thread calls `poll` in a loop, and any may read.
    """

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._database = archive.database
        self._lock = threading.Lock()
        self._listing = threading.Lock()
        self._feed: Follower | None = None
        self._watched: dict[str, _Watched] = {}
        self._summaries: dict[str, Summary] | None = None
        self._stale: set[str] = set()
        self._resets = 0

    def history(self, payload: str) -> History:
        """The same object until the payload changes."""
        with self._lock:
            watched = self._watched.setdefault(payload, _Watched())
            watched.asked = time.monotonic()
        with watched.lock:
            if watched.history is None:
                watched.history = views.history(self._archive, payload)
                rows = (row for each in watched.history.transmissions for row in each.rows)
                watched.times = {row.id: row.time for row in rows}
            with self._lock:
                waiting, watched.waiting = watched.waiting, {}
            gone = {id: watched.times.pop(id) for id in waiting if id in watched.times}
            new = [row for row in waiting.values() if row]
            watched.times.update((row["id"], row["key"][1]) for row in new)
            watched.history = watched.history.changed(gone, new)
            _ = watched.history.flights  # Analysed here, once, while other threads wait.
            return watched.history

    def is_read(self, payload: str) -> bool:
        """Whether `history` would answer from memory."""
        watched = self._watched.get(payload)
        return bool(watched and watched.history)

    def flights(self) -> list[Flight]:
        """Every payload's, the earliest first."""
        return summary.flights_in(self._listed())

    def poll(self, wait: float = 0) -> Change:
        """Take in what has changed, waiting up to `wait` seconds for something to."""
        feed = self._feed
        try:
            if feed is None:
                return self._restart()
            page = feed.peek(wait)
            changed = None if len(page.rows) > BULK else changes.read(self._database, page.rows)
            if changed is None or changed.deletions or changed.sweeping:
                return self._restart(changed.documents if changed else None)
        except SkyloftError as error:
            self._feed = None
            return Change(error=str(error))
        feed.since = page.end
        return self._take(changed)

    def _restart(self, documents: list[Json] | None = None) -> Change:
        feed = Follower(self._database, page_size=BULK + 1, include_docs=True)
        feed.skip_to_now()
        with self._lock:
            self._feed, self._watched, self._summaries = feed, {}, None
            self._resets += 1
        return Change(documents=documents or [], reset=True)

    def _take(self, changed: changes.Changes) -> Change:
        times: dict[str, int] = {}
        payloads = set(changed.noted)
        with self._lock:
            for row in changed.rows:
                payload, moment, _ = row["key"]
                times[payload] = max(moment, times.get(payload, moment))
                for name, watched in self._watched.items():
                    if (
                        name == payload
                        or row["id"] in watched.times
                        or row["id"] in watched.waiting
                    ):
                        watched.waiting[row["id"]] = row if name == payload else None
                        payloads.add(name)
            times.pop("", None)
            payloads |= times.keys()
            self._stale |= payloads
            for payload in changed.noted | self._idle():
                self._watched.pop(payload, None)
        return Change(frozenset(payloads), times, changed.documents)

    def _idle(self) -> set[str]:
        """Anybody can ask for any name, so one with no sentences is never kept for long."""
        held = {name: len(w.times) + len(w.waiting) for name, w in self._watched.items()}
        crowded = sum(held.values()) > TRANSMISSIONS
        long_ago = time.monotonic() - IDLE_SECONDS
        idle = (name for name, watched in self._watched.items() if watched.asked < long_ago)
        return {name for name in idle if crowded or not held[name]}

    def _listed(self) -> list[Summary]:
        with self._listing:
            with self._lock:
                summaries, resets, stale = self._summaries, self._resets, self._stale
                self._summaries, self._stale = None, set()
            if summaries is None:
                summaries, stale = self._archive.catalogue.summaries(), set()
            summaries |= {name: Summary.of(self.history(name)) for name in stale}
            with self._lock:
                if resets == self._resets:
                    self._summaries = summaries
            return list(summaries.values())

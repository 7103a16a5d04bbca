"""Storing files' records, and counting what became of them."""

import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime

from skyloft.archive.store import Store
from skyloft.archive.upload import Upload
from skyloft.couch import Json
from skyloft.errors import SkyloftError
from skyloft.receivers import formats
from skyloft.receivers.calendar import Calendar
from skyloft.receivers.records import Unreadable


@dataclass(frozen=True)
class Source:
    """An open file. `saved` is when it was last written, or None for a pipe."""

    name: str
    stream: io.BufferedReader
    saved: datetime | None


@dataclass
class Counts:
    created: int = 0
    merged: int = 0
    unchanged: int = 0
    skipped: int = 0
    refused: int = 0


class Ingest:
    """One run. `notify` is told of each refusal, and of any day that had to be assumed."""

    def __init__(self, callsign: str | None, day: date | None, notify: Callable[[str], None]):
        self.counts = Counts()
        self._callsign = callsign
        self._day = day
        self._notify = notify
        self._places: deque[tuple[str, int]] = deque()

    def store(self, archive: Store, sources: Iterable[Source]) -> None:
        messages = (message for source in sources for message in self._messages(source))
        for outcome in archive.add_stream(messages):
            name, line = self._places.popleft()
            if outcome.result == "created":
                self.counts.created += 1
            elif outcome.result == "updated":
                self.counts.merged += 1
            elif outcome.result == "unchanged":
                self.counts.unchanged += 1
            else:
                self._refuse(f"{name}: line {line}", outcome.reason)

    def _messages(self, source: Source) -> Iterator[Json | Upload]:
        calendar = Calendar(self._day, source.saved, lambda t: self._notify(f"{source.name}: {t}"))
        empty = True
        try:
            for line, found in formats.read(source.stream, self._callsign, calendar):
                empty = empty and found is None
                if found is None:
                    self.counts.skipped += 1
                elif isinstance(found, Unreadable):
                    self._refuse(f"{source.name}: line {line}", found.reason)
                else:
                    self._places.append((source.name, line))
                    yield found
        except (SkyloftError, UnicodeError) as error:
            self._refuse(source.name, str(error))
        else:
            if empty:
                self._notify(f"{source.name}: holds no sentence or message; is it the right file?")

    def _refuse(self, place: str, reason: str | None) -> None:
        self.counts.refused += 1
        self._notify(f"{place}: refused: {reason}")

"""Storing files' records, and counting what became of them."""

import hashlib
import io
import sqlite3
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from gzip import BadGzipFile

from skyloft.archive import queries
from skyloft.archive.configurations import warnings
from skyloft.archive.records import Outcome
from skyloft.archive.store import Store
from skyloft.archive.upload import Upload
from skyloft.couch import Json
from skyloft.receivers.files import formats
from skyloft.receivers.files.context import Context, Options
from skyloft.receivers.files.records import BadFile, ConfigurationDoc, Found
from skyloft.receivers.sondehub import BadRecord

_CONFIGURATIONS_A_CALL = 200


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


class _Seen:
    """The receptions that a file has had, kept on disk so that memory stays flat.

    Only the first of each is stored. A repeat with another time would overwrite it on every run.
    """

    def __init__(self) -> None:
        self._table = sqlite3.connect("")
        self._table.execute("CREATE TABLE seen (id INTEGER PRIMARY KEY)")

    def is_new(self, message: Json) -> bool:
        key = f"{message['data']['_raw']} {message['callsign']}".encode(errors="replace")
        id = int.from_bytes(hashlib.blake2b(key, digest_size=8).digest(), signed=True)
        return bool(self._table.execute("INSERT OR IGNORE INTO seen VALUES (?)", (id,)).rowcount)

    def close(self) -> None:
        self._table.close()


class Ingest:
    """One run. `notify` is told of each refusal, and of anything that had to be assumed."""

    def __init__(self, archive: Store, options: Options, notify: Callable[[str], None]) -> None:
        self.counts = Counts()
        self._archive = archive
        self._notify = notify
        self._options = replace(options, payload=options.payload and self._spelt(options.payload))
        self._sent: deque[tuple[str, Upload]] = deque()
        self._waiting: list[tuple[str, Json]] = []
        #: Whether stored sentences are due to be parsed again.
        self.reconfigured = False

    def store(self, sources: Iterable[Source]) -> None:
        """Read every file. If it is interrupted, `counts` still says what was stored."""
        uploads = (upload for source in sources for upload in self._uploads(source))
        try:
            for _ in self._archive.add_stream(uploads):
                self._count_next()
        except BaseException:
            self._archive.abandon()
            raise
        finally:
            while self._sent:
                self._count_next()

    def _spelt(self, payload: str) -> str:
        """As the archive has it, since a name in another letter case would be a second payload."""
        names = queries.counts(self._archive.database)
        same = [n for n in names if n.casefold() == payload.casefold()]
        if len(same) != 1 or same == [payload]:
            return payload
        self._notify(f"--payload {payload} is taken as {same[0]}, which the archive has already")
        return same[0]

    def _uploads(self, source: Source) -> Iterator[Upload]:
        context = Context(source.name, source.saved, self._options, self._archive.database)
        try:
            with closing(_Seen()) as seen:
                for line, found in formats.read(source.stream, context):
                    place = f"{source.name}: line {line}"
                    while context.notes:
                        self._notify(f"{place}: {context.notes.pop(0)}")
                    if upload := self._sort(found, place, seen):
                        self._configure()
                        self._sent.append((place, upload))
                        yield upload
                    elif source.saved is None or len(self._waiting) == _CONFIGURATIONS_A_CALL:
                        self._configure()
        except (BadFile, UnicodeError) as error:
            self._refuse(source.name, str(error))
        except (BadGzipFile, EOFError, zlib.error) as error:
            self._refuse(source.name, f"its compression is damaged or cut off ({error})")
        self._configure()

    def _sort(self, found: Found, place: str, seen: _Seen) -> Upload | None:
        """The upload for what was found. Anything else is dealt with here."""
        if found is None:
            self.counts.skipped += 1
        elif isinstance(found, BadRecord):
            self._refuse(place, str(found))
        elif isinstance(found, ConfigurationDoc):
            self._waiting.append((place, found.doc))
        elif isinstance(found, Upload):
            return found
        elif seen.is_new(found):
            return Upload(found)
        else:
            self.counts.unchanged += 1
        return None

    def _configure(self) -> None:
        if not self._waiting:
            return
        waiting, self._waiting = self._waiting, []
        outcomes = self._archive.configurations.add([doc for _, doc in waiting])
        for (place, doc), outcome in zip(waiting, outcomes, strict=True):
            self._count(outcome, place)
            if outcome.ok:
                self.reconfigured |= outcome.result != "unchanged"
                for warning in warnings(doc):
                    self._notify(f"{place}: {warning}")

    def _count_next(self) -> None:
        place, upload = self._sent.popleft()
        if upload.outcome:
            self._count(upload.outcome, place)

    def _count(self, outcome: Outcome, place: str) -> None:
        if outcome.result == "created":
            self.counts.created += 1
        elif outcome.result == "updated":
            self.counts.merged += 1
        elif outcome.result == "unchanged":
            self.counts.unchanged += 1
        else:
            self._refuse(place, outcome.reason)

    def _refuse(self, place: str, reason: str | None) -> None:
        self.counts.refused += 1
        self._notify(f"{place}: refused: {reason}")

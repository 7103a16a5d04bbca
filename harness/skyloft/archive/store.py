"""The archive's documents: adding messages, and getting what they became."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Self

from skyloft.archive.configurations import Configurations
from skyloft.archive.purging import Purge
from skyloft.archive.records import Outcome, sentence_text
from skyloft.archive.upload import Upload
from skyloft.archive.writer import Writer
from skyloft.couch import Database, Follower, Json
from skyloft.settings import Settings

# How far a stream is read ahead of what has been stored. This is what bounds memory.
WINDOW_MESSAGES = 12_000
WINDOW_BYTES = 4_000_000
_FOLLOW_SECONDS = 5


def _has_telem(doc: Json) -> bool:
    return "_protocol" in doc["data"] and "_protocol" not in doc.get("parsed", {}).get("fields", ())


class Store:
    """Adds messages and reads them back. Safe to share between threads, and faster for it.

    A message that is refused has an outcome that says why. `SkyloftError` is raised only when the
    server fails.
    """

    def __init__(self, settings: Settings | Database | None = None) -> None:
        if not isinstance(settings, Database):
            settings = settings or Settings.load()
            settings = Database(settings.couch(), settings.archive_db)
        self.database = settings
        #: The names and units of payloads' fields.
        self.configurations = Configurations(self.database)
        self._writer = Writer(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Finish writing, and close the connections."""
        self._writer.drain()
        self.database.couch.close()

    def abandon(self) -> None:
        """Give up what is still waiting to be written."""
        self._writer.abandon()

    def add(self, message: Json) -> Outcome:
        """Store one message."""
        return self.add_many([message])[0]

    def add_many(self, messages: Iterable[Json]) -> list[Outcome]:
        """Store messages in batches, and return their outcomes in the same order."""
        return list(self.add_stream(messages))

    def add_stream(self, messages: Iterable[Json | Upload]) -> Iterator[Outcome]:
        """`add_many` in constant memory. Messages are stored as they come, while you iterate."""
        window: deque[Upload] = deque()
        size = 0
        for message in messages:
            upload = message if isinstance(message, Upload) else Upload(message)
            self._writer.submit(upload)
            window.append(upload)
            size += len(upload.encoded)
            if len(window) >= WINDOW_MESSAGES or size >= WINDOW_BYTES:
                self._writer.wait(window[0])
            while window and window[0].done:
                size -= len(window[0].encoded)
                yield window.popleft().result()
        for upload in window:
            self._writer.wait(upload)
            yield upload.result()

    def unparsed(self) -> Iterator[tuple[str, str]]:
        """The `_raw` and the text of each sentence that no TELEM message has parsed, for ever.

        It starts with the stored ones, and then waits for more. A sentence can come twice.
        """
        feed = Follower(self.database, include_docs=True)
        while True:
            for page in feed.pages(_FOLLOW_SECONDS):
                for doc in (row["doc"] or {} for row in page.rows):
                    if doc.get("type") == "payload_telemetry" and not _has_telem(doc):
                        yield doc["data"]["_raw"], sentence_text(doc["data"])

    def purge(self, *, payload: str | None = None, listener: str | None = None) -> int:
        """Remove for good what is stored of a payload or from a listener. Counts the documents."""
        return Purge(self.database, payload, listener).carry_out()

    def get(self, id: str) -> Json | None:
        """A stored document."""
        return self.database.get(id)

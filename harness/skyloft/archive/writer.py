"""A queue that writes whatever is waiting as one batch, with no delay when idle."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from skyloft.archive.backlog import Backlog
from skyloft.archive.batch import Batches, Groups
from skyloft.archive.upload import Upload
from skyloft.couch import Database
from skyloft.errors import SkyloftError

BATCH_DOCUMENTS = 400
BATCH_BYTES = 500_000
# An urgent upload may wait for one batch of each kind, so a writer that has any keeps both small.
SHARED_BATCH_DOCUMENTS = 150
SHARED_BATCH_BYTES = 100_000
_IDLE_SECONDS = 5
_GATHER_SECONDS = 0.02


@dataclass
class _Road:
    """A backlog, and the threads that write it."""

    backlog: Backlog
    batches: Batches
    lanes: int
    work: threading.Condition
    threads: int = 0
    idle: int = 0
    #: While a thread is gathering, how long a backlog it is waiting for.
    expected: int = 0


class Writer:
    """Keeps up to `lanes` batches in flight. A document is in only one, so they never conflict.

    `urgent_lanes` more are kept for urgent uploads, which then never queue behind the others.
    `on_batch` is called, on a writing thread, with uploads that have just become done.
    """

    def __init__(
        self,
        database: Database,
        lanes: int = 2,
        on_batch: Callable[[list[Upload]], object] | None = None,
        urgent_lanes: int = 0,
    ) -> None:
        self._on_batch = on_batch
        self._in_flight: set[str] = set()
        self._lock = threading.Lock()
        self._progress = threading.Condition(self._lock)
        size = (
            (SHARED_BATCH_DOCUMENTS, SHARED_BATCH_BYTES)
            if urgent_lanes
            else (BATCH_DOCUMENTS, BATCH_BYTES)
        )
        self._bulk, self._urgent = self._roads = [
            _Road(Backlog(*size), Batches(database), count, threading.Condition(self._lock))
            for count in (lanes, urgent_lanes)
        ]

    def submit(self, *uploads: Upload, sender: str = "", urgent: bool = False) -> None:
        """Senders take turns. One sender's uploads to a document, if equally urgent, keep order."""
        road = self._urgent if urgent and self._urgent.lanes else self._bulk
        with self._lock:
            for upload in uploads:
                if not upload.done:
                    road.backlog.add(sender, upload)
            self._wake(road)

    def wait(self, upload: Upload) -> None:
        if not upload.done:
            with self._lock:
                self._progress.wait_for(lambda: upload.done)

    def drain(self) -> None:
        """Wait until everything that was submitted is done."""
        with self._lock:
            self._progress.wait_for(
                lambda: not (self._in_flight or any(road.backlog for road in self._roads))
            )

    def abandon(self, seconds: float = 3) -> None:
        """Drop what is queued, and give the batches in flight this long to finish."""
        with self._lock:
            for road in self._roads:
                road.backlog.clear()
            self._progress.wait_for(lambda: not self._in_flight, seconds)
            self._in_flight.clear()

    def _wake(self, road: _Road) -> None:
        if road.idle:
            road.work.notify()
        elif road.expected:
            if len(road.backlog) >= road.expected:
                road.work.notify()
        elif road.threads < road.lanes:
            road.threads += 1
            threading.Thread(
                target=self._run, args=[road], name="skyloft-writer", daemon=True
            ).start()

    def _run(self, road: _Road) -> None:
        while groups := self._next_batch(road):
            uploads = [upload for group in groups.values() for upload in group]
            try:
                road.batches.store(groups)
            except Exception as error:  # Raised again to whoever waits for these uploads.
                uploads += self._fail(road, uploads, error)
            with self._lock:
                self._in_flight.difference_update(groups)
                self._progress.notify_all()
                senders = len(uploads) + len(road.backlog)
                for other in self._roads:
                    if other is not road and other.backlog:
                        self._wake(other)
            if self._on_batch:
                self._on_batch(uploads)
            if road is self._urgent and senders > 1:
                self._gather(road, min(senders, SHARED_BATCH_DOCUMENTS))

    def _gather(self, road: _Road, count: int) -> None:
        """Give those who were just answered a moment to join the next batch.

        A batch's fixed cost is about that of ten documents, so fewer and larger is faster.
        """
        with self._lock:
            road.expected = count
            road.work.wait_for(lambda: len(road.backlog) >= count, _GATHER_SECONDS)
            road.expected = 0

    def _fail(self, road: _Road, uploads: list[Upload], error: Exception) -> list[Upload]:
        """Fail a batch and, if the server is at fault, what queued up behind it; return that."""
        queued: list[Upload] = []
        if isinstance(error, SkyloftError):
            with self._lock:
                queued = road.backlog.clear()
        for upload in uploads + queued:
            if not upload.done:
                upload.failure = error
        return queued

    def _next_batch(self, road: _Road) -> Groups:
        """Wait for work. An empty batch ends the thread, so an unused writer holds none."""
        with self._lock:
            road.idle += 1
            groups = road.work.wait_for(lambda: self._take(road), _IDLE_SECONDS)
            road.idle -= 1
            road.threads -= not groups
            if groups and road.backlog:
                self._wake(road)
            return groups

    def _take(self, road: _Road) -> Groups:
        busy = self._in_flight
        if road is self._bulk and self._urgent.backlog:
            busy = busy | self._urgent.backlog.documents()
        groups = road.backlog.take(busy)
        self._in_flight.update(groups)
        return groups

"""A queue that writes whatever is waiting as one batch, with no delay when idle."""

import threading
import time
from collections.abc import Callable

from skyloft.archive.batch import Batches, Groups
from skyloft.archive.upload import Upload
from skyloft.couch import Database
from skyloft.errors import SkyloftError

BATCH_DOCUMENTS = 400
BATCH_BYTES = 500_000
_IDLE_SECONDS = 5
_GATHER_SECONDS = 0.02


class Writer:
    """Keeps up to `lanes` batches in flight. A document is in only one, so they never conflict.

    `on_batch` is called, on a writing thread, with uploads that have just become done.
    With `gather`, a busy writer pauses briefly between batches, so that senders who waited for one
    share the next. A batch's fixed cost is about that of ten documents.
    """

    def __init__(
        self,
        database: Database,
        lanes: int = 2,
        on_batch: Callable[[list[Upload]], object] | None = None,
        gather: bool = False,
    ) -> None:
        self._batches = Batches(database)
        self._lanes = lanes
        self._on_batch = on_batch
        self._gather = gather
        self._waiting: Groups = {}
        self._in_flight: set[str] = set()
        self._threads = 0
        self._idle = 0
        self._lock = threading.Lock()
        self._work = threading.Condition(self._lock)
        self._progress = threading.Condition(self._lock)

    def submit(self, *uploads: Upload) -> None:
        with self._lock:
            for upload in uploads:
                if not upload.done:
                    self._waiting.setdefault(upload.group, []).append(upload)
            if self._idle:
                self._work.notify()
            elif self._threads < self._lanes:
                self._threads += 1
                threading.Thread(target=self._run, name="skyloft-writer", daemon=True).start()

    def wait(self, upload: Upload) -> None:
        if not upload.done:
            with self._lock:
                self._progress.wait_for(lambda: upload.done)

    def drain(self) -> None:
        """Wait until everything that was submitted is done."""
        with self._lock:
            self._progress.wait_for(lambda: not (self._waiting or self._in_flight))

    def _run(self) -> None:
        while groups := self._next_batch():
            uploads = [upload for group in groups.values() for upload in group]
            started = time.monotonic()
            try:
                self._batches.store(groups)
            except Exception as error:  # Raised again to whoever waits for these uploads.
                uploads += self._fail(uploads, error)
            with self._lock:
                self._in_flight.difference_update(groups)
                self._progress.notify_all()
            if self._on_batch:
                self._on_batch(uploads)
            if self._gather and 1 < len(uploads) < BATCH_DOCUMENTS:
                time.sleep(min((time.monotonic() - started) / 4, _GATHER_SECONDS))

    def _fail(self, uploads: list[Upload], error: Exception) -> list[Upload]:
        """Fail a batch and, if the server is at fault, what queued up behind it; return that."""
        queued: list[Upload] = []
        if isinstance(error, SkyloftError):
            with self._lock:
                queued = [upload for group in self._waiting.values() for upload in group]
                self._waiting = {}
        for upload in uploads + queued:
            if not upload.done:
                upload.failure = error
        return queued

    def _next_batch(self) -> Groups:
        """Wait for work. An empty batch ends the thread, so an unused writer holds none."""
        with self._lock:
            self._idle += 1
            groups = self._work.wait_for(self._take, _IDLE_SECONDS)
            self._idle -= 1
            self._threads -= not groups
            return groups

    def _take(self) -> Groups:
        groups: Groups = {}
        room = BATCH_BYTES
        for id, uploads in self._waiting.items():
            if room <= 0 or len(groups) == BATCH_DOCUMENTS:
                break
            if id not in self._in_flight:
                taken = groups[id] = []
                for upload in uploads:
                    taken.append(upload)
                    room -= len(upload.encoded)
                    if room <= 0:
                        break
        for id, taken in groups.items():
            del self._waiting[id][: len(taken)]
            if not self._waiting[id]:
                del self._waiting[id]
        self._in_flight.update(groups)
        return groups

"""Handing requests' uploads to the archive's writer, and waiting until CouchDB has them."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from skyloft.archive.records import Outcome
from skyloft.archive.upload import INFO_PREFIX, Upload
from skyloft.archive.writer import Writer
from skyloft.couch import Database
from skyloft.text import printable
from skyloft.web import limits, metrics
from skyloft.web.access import Caller
from skyloft.web.refusal import Refusal

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Waiter:
    left: int
    done: "asyncio.Future[None]"


class Intake:
    """Make it, and use it, on the event loop."""

    def __init__(self, database: Database, rate: float) -> None:
        self._loop = asyncio.get_running_loop()
        self._rates = limits.Rates(rate)
        self._shares = limits.Shares()
        self._waiters: dict[Upload, _Waiter] = {}
        self._bytes = 0
        self._moved = 0
        self._writer = Writer(database, lanes=1, on_batch=self._on_batch, gather=True)
        metrics.QUEUED.set_function(lambda: len(self._waiters))

    async def store(self, caller: Caller, uploads: Sequence[Upload]) -> list[Outcome]:
        self._rates.charge(str(caller), len(uploads))
        counted = []
        for upload in uploads:
            if upload.anonymous and not upload.done and not upload.group.startswith(INFO_PREFIX):
                if self._shares.take(caller.address, upload.group):
                    counted.append(upload)
                else:
                    upload.refuse("forbidden", "one address has added too many receivers to this")
        try:
            if waiting := [upload for upload in uploads if not upload.done]:
                await self._wait_for(waiting)
        finally:
            for upload in counted:
                if not upload.outcome or upload.outcome.result not in {"created", "updated"}:
                    self._shares.give_back(caller.address, upload.group)
        outcomes = [upload.result() for upload in uploads]
        for outcome in outcomes:
            metrics.UPLOADS.labels(outcome.result).inc()
        return outcomes

    async def store_one(self, caller: Caller, upload: Upload) -> Outcome:
        """Raises a refusal, where `store` would return it."""
        [outcome] = await self.store(caller, [upload])
        if not outcome.ok:
            raise Refusal.of(outcome)
        return outcome

    async def _wait_for(self, uploads: list[Upload]) -> None:
        size = sum(len(upload.encoded) for upload in uploads)
        too_many = len(self._waiters) + len(uploads) > limits.QUEUE_MESSAGES
        if too_many or self._bytes + size > limits.QUEUE_BYTES:
            raise Refusal(503, "busy", "the queue is full; try again")
        self._bytes += size
        started = time.monotonic()
        waiter = _Waiter(len(uploads), self._loop.create_future())
        self._waiters.update(dict.fromkeys(uploads, waiter))
        self._writer.submit(*uploads)
        # A long queue is slow, but it moves. Only a CouchDB that has gone quiet is given up on.
        while not waiter.done.done():
            moved = self._moved
            await asyncio.wait([waiter.done], timeout=limits.SILENT_SECONDS)
            if self._moved == moved:
                raise Refusal(503, "unavailable", "CouchDB is not answering; try again")
        metrics.STORE_SECONDS.observe(time.monotonic() - started)

    def _on_batch(self, uploads: list[Upload]) -> None:
        with suppress(RuntimeError):  # The loop has closed, and nobody is waiting any more.
            self._loop.call_soon_threadsafe(self._finish, uploads)

    def _finish(self, uploads: list[Upload]) -> None:
        self._moved += 1
        for upload in uploads:
            self._bytes -= len(upload.encoded)
            waiter = self._waiters.pop(upload)
            waiter.left -= 1
            if not waiter.left:
                waiter.done.set_result(None)


def log_refusal(who: object, route: str, status: int, reason: str) -> None:
    metrics.REFUSALS.labels(status).inc()
    log.warning("%s", printable(f"refused {route} from {who}: {status} {reason}"))

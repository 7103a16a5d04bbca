"""Handing requests' uploads to the archive's writer, and waiting until CouchDB has them."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import get_args

from skyloft.archive.records import Outcome, Result
from skyloft.archive.upload import Upload
from skyloft.archive.writer import Writer
from skyloft.couch import Database
from skyloft.policy import INFO_PREFIX
from skyloft.web import limits, metrics
from skyloft.web.access import Caller
from skyloft.web.refusal import Refusal

_COUNTERS = {result: metrics.UPLOADS.labels(result) for result in get_args(Result)}


@dataclass(slots=True)
class _Load:
    """What is in the queue."""

    messages: int = 0
    size: int = 0

    def add(self, messages: int, size: int) -> None:
        self.messages += messages
        self.size += size

    def share_with(self, more: "_Load") -> float:
        return max(
            (self.messages + more.messages) / limits.QUEUE_MESSAGES,
            (self.size + more.size) / limits.QUEUE_BYTES,
        )


@dataclass(slots=True)
class _Waiter:
    """A request. It keeps all its uploads in memory, so they count until the last is stored."""

    sender: str
    load: _Load
    left: int
    #: False if CouchDB has gone quiet.
    stored: "asyncio.Future[bool]"


class Intake:
    """Make it, and use it, on the event loop."""

    def __init__(self, database: Database, rate: float) -> None:
        self._loop = asyncio.get_running_loop()
        self._rates = limits.Rates(rate)
        self._shares = limits.Shares()
        self._waiters: dict[Upload, _Waiter] = {}
        self._load = _Load()
        self._loads: dict[str, _Load] = {}
        self._batches = 0
        self._watching = False
        self._writer = Writer(database, lanes=2, urgent_lanes=1, on_batch=self._on_batch)
        metrics.QUEUED.set_function(lambda: len(self._waiters))

    def delay(self, caller: Caller) -> float:
        """The seconds until this caller is within its rate."""
        return self._rates.delay(str(caller))

    async def store(self, caller: Caller, uploads: Sequence[Upload]) -> list[Outcome]:
        sender = str(caller)
        self._rates.charge(sender, len(uploads))
        counted = []
        for upload in uploads:
            if upload.anonymous and not upload.done and not upload.group.startswith(INFO_PREFIX):
                if self._shares.take(caller.address, upload.group):
                    counted.append(upload)
                else:
                    upload.refuse("forbidden", "one address has added too many receivers to this")
        try:
            if waiting := [upload for upload in uploads if not upload.done]:
                await self._wait_for(sender, waiting)
        finally:
            for upload in counted:
                if not upload.outcome or upload.outcome.result not in {"created", "updated"}:
                    self._shares.give_back(caller.address, upload.group)
        outcomes = [upload.result() for upload in uploads]
        for result, count in Counter(outcome.result for outcome in outcomes).items():
            _COUNTERS[result].inc(count)
        return outcomes

    async def store_one(self, caller: Caller, upload: Upload) -> Outcome:
        """Raises a refusal, where `store` would return it."""
        [outcome] = await self.store(caller, [upload])
        if not outcome.ok:
            raise Refusal.of(outcome)
        return outcome

    async def _wait_for(self, sender: str, uploads: list[Upload]) -> None:
        started = time.monotonic()
        load = _Load(len(uploads), sum(len(upload.encoded) for upload in uploads))
        urgent = self._admit(sender, load)
        waiter = _Waiter(sender, load, len(uploads), self._loop.create_future())
        self._waiters.update(dict.fromkeys(uploads, waiter))
        self._writer.submit(*uploads, sender=sender, urgent=urgent)
        if not self._watching:
            self._watch(None)
        if not await waiter.stored:
            raise Refusal(503, "unavailable", "CouchDB is not answering; try again")
        metrics.STORE_SECONDS.observe(time.monotonic() - started)

    def _admit(self, sender: str, load: _Load) -> bool:
        """Take room in the queue, and say whether the request goes ahead of backlogs."""
        theirs = self._loads.get(sender) or _Load()
        few = load.messages == 1 or theirs.messages + load.messages <= limits.URGENT_MESSAGES
        urgent = few and load.size <= limits.URGENT_BYTES
        if self._load.share_with(load) > (1 if urgent else limits.BACKLOG_SHARE) or (
            not urgent and theirs.share_with(load) > limits.SENDER_SHARE
        ):
            raise Refusal(503, "busy", "the queue is full; try again")
        for total in (self._load, self._loads.setdefault(sender, theirs)):
            total.add(load.messages, load.size)
        return urgent

    def _watch(self, batches_before: int | None) -> None:
        """A long queue is slow, but it moves. Only a CouchDB that has gone quiet is given up on."""
        if self._batches == batches_before:
            for waiter in self._waiters.values():
                if not waiter.stored.done():
                    waiter.stored.set_result(False)
        self._watching = bool(self._waiters)
        if self._watching:
            self._loop.call_later(limits.SILENT_SECONDS, self._watch, self._batches)

    def _on_batch(self, uploads: list[Upload]) -> None:
        with suppress(RuntimeError):  # The loop has closed, and nobody is waiting any more.
            self._loop.call_soon_threadsafe(self._finish, uploads)

    def _finish(self, uploads: list[Upload]) -> None:
        self._batches += 1
        for upload in uploads:
            waiter = self._waiters.pop(upload)
            waiter.left -= 1
            if not waiter.left:
                self._release(waiter)

    def _release(self, waiter: _Waiter) -> None:
        theirs = self._loads[waiter.sender]
        for total in (self._load, theirs):
            total.add(-waiter.load.messages, -waiter.load.size)
        if not theirs.messages:
            del self._loads[waiter.sender]
        if not waiter.stored.done():
            waiter.stored.set_result(True)

"""Doing whatever is waiting as one batch, with no delay when idle."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Generic, TypeVar

from skyloft.errors import Unavailable

T = TypeVar("T")
R = TypeVar("R")
BATCH = 500
QUEUE = 50_000
PATIENCE_SECONDS = 15
_GATHER_SECONDS = 0.1


class Batcher(Generic[T, R]):
    """`work` blocks, on a thread of its own, and gives a result for each item."""

    def __init__(self, work: Callable[[list[T]], Sequence[R]]) -> None:
        self._work = work
        self._thread = ThreadPoolExecutor(1)
        self._waiting: deque[tuple[T, asyncio.Future[R]]] = deque()
        self._arrived = asyncio.Event()
        self._running: asyncio.Task[None] | None = None

    async def __call__(self, item: T) -> R:
        if len(self._waiting) >= QUEUE:
            raise Unavailable("too much is waiting for the database")
        result: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, result))
        self._arrived.set()
        if not self._running or self._running.done():
            self._running = asyncio.create_task(self._run())
        try:
            return await asyncio.wait_for(result, PATIENCE_SECONDS)
        except TimeoutError:
            raise Unavailable("the database is taking too long") from None

    async def _run(self) -> None:
        while self._waiting:
            started = time.monotonic()
            taken = [self._waiting.popleft() for _ in range(min(BATCH, len(self._waiting)))]
            await self._do([(item, result) for item, result in taken if not result.done()])
            await self._gather(len(taken), (time.monotonic() - started) / 2)

    async def _do(self, batch: list[tuple[T, asyncio.Future[R]]]) -> None:
        loop, items = asyncio.get_running_loop(), [item for item, _ in batch]
        try:
            values = await loop.run_in_executor(self._thread, self._work, items)
        except Exception as error:  # Raised again to each who waits.
            for _, result in batch:
                if not result.done():
                    result.set_exception(error)
        else:
            for (_, result), value in zip(batch, values, strict=True):
                if not result.done():
                    result.set_result(value)

    async def _gather(self, answered: int, seconds: float) -> None:
        """Give those just answered a moment to come again, and so share the next batch.

        A batch's fixed cost is about that of fifteen items.
        """
        expected = min(len(self._waiting) + answered, BATCH)
        with suppress(TimeoutError):
            async with asyncio.timeout(min(seconds, _GATHER_SECONDS)):
                while len(self._waiting) < expected:
                    self._arrived.clear()
                    await self._arrived.wait()

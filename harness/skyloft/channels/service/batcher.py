"""Doing whatever is waiting as one batch, with no delay when idle."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from skyloft.errors import Unavailable

T = TypeVar("T")
R = TypeVar("R")
BATCH = 500
QUEUE = 50_000
PATIENCE_SECONDS = 15
_GATHER_SECONDS = 0.01


class Batcher(Generic[T, R]):
    """`work` blocks, on a thread of its own, and gives a result for each item."""

    def __init__(self, work: Callable[[list[T]], Sequence[R]]) -> None:
        self._work = work
        self._thread = ThreadPoolExecutor(1)
        self._waiting: deque[tuple[T, asyncio.Future[R]]] = deque()
        self._running: asyncio.Task[None] | None = None

    async def __call__(self, item: T) -> R:
        if len(self._waiting) >= QUEUE:
            raise Unavailable("too much is waiting for the database")
        result: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, result))
        if not self._running or self._running.done():
            self._running = asyncio.create_task(self._run())
        try:
            return await asyncio.wait_for(result, PATIENCE_SECONDS)
        except TimeoutError:
            raise Unavailable("the database is taking too long") from None

    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            taken = [self._waiting.popleft() for _ in range(min(BATCH, len(self._waiting)))]
            batch = [(item, result) for item, result in taken if not result.done()]
            items = [item for item, _ in batch]
            started = loop.time()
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
            if 1 < len(taken) < BATCH:
                # Those who waited for this batch can then share the next with those who wait now.
                await asyncio.sleep(min((loop.time() - started) / 4, _GATHER_SECONDS))

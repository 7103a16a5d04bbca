"""Values that pages watch. Each is worked out and packed once, however many watch it."""

import asyncio
import logging
import time
import zlib
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress

import orjson

from skyloft.couch import Json
from skyloft.errors import SkyloftError
from skyloft.web.tracker.patches import patch

log = logging.getLogger(__name__)

# What `line` makes can follow this in any number and order, and is then a gzip stream.
GZIP_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
# Values depend on the clock too: a payload that is not heard drops off the map.
REFRESH_SECONDS = 30
# A topic works for at most this share of the time, so that uploads come first. It can save up for
# a burst of work, and rests between the two limits.
_SHARE, _BURST_SECONDS = 0.05, 1.5
_SHORTEST_REST, _LONGEST_REST = 0.1, 8
_RETRY_SECONDS = 1
# The seconds that a draft is given to reach its pages, before the real work takes the processor.
_HEAD_START = 0.25

Build = Callable[[], Json | None]


def line(event: Json) -> bytes:
    packer = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    return packer.compress(orjson.dumps(event) + b"\n") + packer.flush(zlib.Z_FULL_FLUSH)


class Topic:
    """Make it, and use it, on the event loop.

    `build` works the value out, on one of the workers. Before it first does, `draft` may give a
    rough value to be going on with.
    """

    def __init__(self, name: str, workers: Executor, build: Build, draft: Build | None) -> None:
        self._name, self._workers, self._build, self._draft = name, workers, build, draft
        self.value: Json = {}
        self._patch = self._whole = b""
        self._stale = asyncio.Event()
        self._behind_since: float | None = None
        self._task = asyncio.create_task(self._keep_fresh())
        self.version = 0
        self.viewers: set[asyncio.Event] = set()

    def since(self, version: int) -> bytes:
        """What brings a viewer that has this version up to date. 0 is for one that has none."""
        if version == self.version:
            return b""
        if version == self.version - 1:
            return self._patch
        self._whole = self._whole or line({self._name: {"is": self.value}})
        return self._whole

    def behind(self) -> float:
        """For how many seconds the value has been waiting to be worked out."""
        return time.monotonic() - self._behind_since if self._behind_since else 0

    def refresh(self) -> None:
        self._stale.set()

    def close(self) -> None:
        self._task.cancel()

    async def _keep_fresh(self) -> None:
        if self._draft:
            await self._update(self._draft)
            await asyncio.sleep(_HEAD_START if self.version else 0)
        # The first reading of a flight is slow, and is not held against it.
        await self._update(self._build)
        saved, rested_from = _BURST_SECONDS, time.monotonic()
        while True:
            await asyncio.sleep(min(max(-saved / _SHARE, _SHORTEST_REST), _LONGEST_REST))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stale.wait(), REFRESH_SECONDS)
            started = time.monotonic()
            saved = min(saved + (started - rested_from) * _SHARE, _BURST_SECONDS)
            await self._update(self._build)
            rested_from = time.monotonic()
            saved = max(saved - (rested_from - started), -_LONGEST_REST * _SHARE)

    async def _update(self, build: Build) -> None:
        self._stale.clear()
        self._behind_since = self._behind_since or time.monotonic()
        try:
            loop = asyncio.get_running_loop()
            value, change = await loop.run_in_executor(self._workers, self._work_out, build)
        except Exception as error:  # Pages are told that they are behind, and it is tried again.
            if not isinstance(error, SkyloftError):
                log.exception("the tracker's %s could not be worked out", self._name)
            await asyncio.sleep(_RETRY_SECONDS)
            return self.refresh()
        self._behind_since = None
        if change:
            self.value, self._patch, self._whole = value, change, b""
            self.version += 1
            for viewer in self.viewers:
                viewer.set()

    def _work_out(self, build: Build) -> tuple[Json, bytes]:
        value = build() or self.value
        if value == self.value:
            return value, b""
        return value, line({self._name: patch(self.value or None, value)})

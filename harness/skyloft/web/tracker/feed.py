"""One live view of the archive, shared by every open page."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from skyloft.couch import Json
from skyloft.flights.archive import Archive
from skyloft.flights.live import Change, Live
from skyloft.web.tracker import details, sketch
from skyloft.web.tracker.following import follow
from skyloft.web.tracker.scene import Scene
from skyloft.web.tracker.topics import Build, Topic

T = TypeVar("T")

# The archive is followed for this long after it was last wanted, so that the next view is quick.
LINGER_SECONDS = 600
# A page is no longer called live when the changes feed, or a value, is this late.
_LATE_SECONDS = 10


class Key(NamedTuple):
    kind: str
    payload: str = ""
    flight: str | None = None
    field: str | None = None


SCENE = Key("scene")


class Feed:
    """Make it, and use it, on the event loop."""

    def __init__(self, archive: Archive) -> None:
        self._loop = asyncio.get_running_loop()
        self._archive, self._database = archive, archive.database
        self._live = Live(archive)
        self._scene = Scene(self._database, self._live)
        self._topics: dict[Key, Topic] = {}
        # Threads of its own, so that readers who wait for an index never hold up a login.
        # Single requests have others again, so that they never hold up what is live.
        self._workers = ThreadPoolExecutor(8, "skyloft-topics")
        self._readers = ThreadPoolExecutor(4, "skyloft-requests")
        self._switching = asyncio.Lock()
        self._follower: asyncio.Task[None] | None = None
        self._wanted = self._answered = 0.0
        self._error: str | None = None

    def run(self, work: Callable[..., T], *args: Any) -> Awaitable[T]:
        return self._loop.run_in_executor(self._readers, work, *args)

    async def live(self) -> Live:
        """Follows the archive from now on, if it did not."""
        self._wanted = time.monotonic()
        async with self._switching:
            if not self._follower:
                self._note(await self.run(self._live.poll))
                self._follower = asyncio.create_task(self._follow())
        return self._live

    def join(self, key: Key, viewer: asyncio.Event) -> Topic:
        if key not in self._topics:
            self._topics[key] = Topic(key.kind, self._workers, *self._builders(key))
        self._topics[key].viewers.add(viewer)
        return self._topics[key]

    def leave(self, key: Key, viewer: asyncio.Event) -> None:
        self._wanted = time.monotonic()
        self._topics[key].viewers.remove(viewer)
        if not self._topics[key].viewers:
            self._topics.pop(key).close()

    def trouble(self, topics: list[Topic]) -> str | None:
        """Why a page that shows these topics is not live, in a few words."""
        if self._error or time.monotonic() - self._answered > _LATE_SECONDS:
            return "Database down"
        return "Catching up" if any(topic.behind() > _LATE_SECONDS for topic in topics) else None

    async def close(self) -> None:
        if self._follower:
            self._follower.cancel()
        for threads in (self._workers, self._readers):
            threads.shutdown(wait=False, cancel_futures=True)

    def _builders(self, key: Key) -> tuple[Build, Build | None]:
        database, live = self._database, self._live
        _, payload, which, field = key

        def outline() -> Json | None:
            due = sketch.is_due(database, live, payload)
            return details.outline(sketch.sketch(database, payload), which) if due else None

        if key == SCENE:
            self._scene = Scene(database, live)
            return self._scene.build, self._scene.draft
        if key.kind == "flight":
            return lambda: details.flight(database, live.history(payload), which), outline
        return lambda: details.field(database, live.history(payload), which, field), None

    def _on_change(self, change: Change) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._note, change)

    def _note(self, change: Change) -> None:
        self._answered, self._error = time.monotonic(), change.error
        everything = change.reset or change.documents
        if SCENE in self._topics and (everything or change.payloads):
            self._scene.note(change)
            self._topics[SCENE].refresh()
        for key, topic in self._topics.items():
            if everything or key.payload in change.payloads:
                topic.refresh()

    async def _follow(self) -> None:
        """Until nobody has wanted the archive for a while. All that was read is then let go."""
        stop = threading.Event()
        arguments = self._database, self._live, self._on_change, stop
        threading.Thread(target=follow, args=arguments, daemon=True).start()
        try:
            while self._topics or time.monotonic() - self._wanted < LINGER_SECONDS:
                await asyncio.sleep(LINGER_SECONDS / 10)
        finally:
            stop.set()
        self._live, self._follower = Live(self._archive), None
        self._scene = Scene(self._database, self._live)

"""One changes feed, shared by every open page."""

import asyncio
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress

import orjson

from skyloft.couch import Database, Follower, Json
from skyloft.errors import SkyloftError
from skyloft.web import limits, metrics
from skyloft.web.refusal import Refusal
from skyloft.web.tracker import summaries

PAUSE_SECONDS = 0.5
# A page hears something at least this often, which is how it notices a dead connection.
HEARTBEAT_SECONDS = 4
# More changes than this at once are a bulk load, after which pages fetch their flight anew.
BULK = 200
_BULK_PAUSE_SECONDS = 3
# A page that is this many events behind is dropped. It reconnects and fetches its flight anew.
_BACKLOG = 50

Viewer = asyncio.Queue[bytes | None]


def _event(state: str, **content: object) -> bytes:
    return b"data: %b\n\n" % orjson.dumps({"state": state, **content})


class Feed:
    """Reads CouchDB only while somebody watches."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._viewers: set[Viewer] = set()
        self._stop = threading.Event()
        self._greeting: bytes | None = None
        metrics.VIEWERS.set_function(lambda: len(self._viewers))

    @contextmanager
    def watch(self) -> Iterator[AsyncIterator[bytes]]:
        """Server-sent events. The first says to load the flight, and none is missed after it."""
        if len(self._viewers) >= limits.VIEWERS:
            raise Refusal(503, "busy", f"over the limit of {limits.VIEWERS} viewers")
        viewer: Viewer = asyncio.Queue()
        if not self._viewers:
            self._stop, self._greeting = threading.Event(), None
            arguments = (asyncio.get_running_loop(), self._stop)
            threading.Thread(target=self._follow, args=arguments, daemon=True).start()
        elif self._greeting:
            viewer.put_nowait(self._greeting)
        self._viewers.add(viewer)
        try:
            yield _drain(viewer)
        finally:
            self._drop(viewer)

    def close(self) -> None:
        for viewer in list(self._viewers):
            self._drop(viewer)

    def _drop(self, viewer: Viewer) -> None:
        if viewer in self._viewers:
            viewer.put_nowait(None)
            self._viewers.remove(viewer)
            if not self._viewers:
                self._stop.set()

    def _send(self, stop: threading.Event, event: bytes, healthy: bool) -> None:
        if not stop.is_set():
            self._greeting = _event("load") if healthy else event
            for viewer in list(self._viewers):
                viewer.put_nowait(event)
                if viewer.qsize() > _BACKLOG:
                    self._drop(viewer)

    def _follow(self, loop: asyncio.AbstractEventLoop, stop: threading.Event) -> None:
        since = None
        pause = 0.0
        while not stop.wait(pause):
            try:
                since, event, pause = self._next(since)
            except SkyloftError:
                since, event, pause = None, _event("down"), 1
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._send, stop, event, since is not None)

    def _next(self, since: str | None) -> tuple[str, bytes, float]:
        """Where to go on from, what to tell the pages, and how long to pause."""
        if since is not None:
            page = next(
                Follower(self._database, since, BULK, include_docs=True).pages(HEARTBEAT_SECONDS)
            )
            if not page.pending:
                docs = [row["doc"] for row in page.rows if "data" in (row["doc"] or ())]
                return page.end, self._describe(docs), PAUSE_SECONDS if docs else 0
        now = self._database.request("GET")["update_seq"]
        return now, _event("load"), 0 if since is None else _BULK_PAUSE_SECONDS

    def _describe(self, docs: list[Json]) -> bytes:
        points = self._database.call("archive", "read", {"docs": docs})["points"] if docs else []
        sentences, listeners = [], []
        for doc, point in zip(docs, points, strict=True):
            if point:
                row = [point[key] for key in ("time", "latitude", "longitude", "altitude")]
                sentences.append(summaries.sentence(doc, row) | {"payload": point["payload"]})
            elif doc["type"] != "payload_telemetry":
                is_position = doc["type"] == "listener_telemetry"
                listeners.append({"isPosition": is_position, "data": doc["data"]})
        return _event("live", sentences=sentences, listeners=listeners)


async def _drain(viewer: Viewer) -> AsyncIterator[bytes]:
    while (event := await viewer.get()) is not None:
        yield event

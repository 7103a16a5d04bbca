"""`/api/events`: the connection that keeps one page up to date.

Nothing is queued for a viewer. One that falls behind is given the newest values once it reads.
"""

import asyncio
import time
from contextlib import suppress
from functools import lru_cache

from aiohttp import web

from skyloft.accounts import callsigns_of
from skyloft.couch import Json
from skyloft.errors import SkyloftError
from skyloft.policy import Role
from skyloft.web import limits, metrics
from skyloft.web.access import Caller
from skyloft.web.context import caller_of
from skyloft.web.refusal import Refusal
from skyloft.web.tracker.feed import SCENE, Feed, Key
from skyloft.web.tracker.topics import GZIP_HEADER, Topic, line

# A page hears something this often, which is how it notices a dead connection.
PULSE_SECONDS = 2
_HEADERS = {
    "Content-Type": "text/event-stream",
    "Content-Encoding": "gzip",
    "Cache-Control": "no-store",
    "X-Accel-Buffering": "no",
}


@lru_cache(8)
def _pulse(second: int, trouble: str | None) -> bytes:
    return line({"pulse": {"is": {"now": second * 1000, "trouble": trouble}}})


def _account(caller: Caller) -> Json:
    """What the page should offer. The archive's own rules decide what is allowed."""
    return {
        "name": caller.user["name"],
        "admin": caller.is_admin,
        "uploads": caller.user["roles"] != [Role.VIEWER],
        "callsigns": callsigns_of(caller.user),
    }


class _Viewer:
    def __init__(self, feed: Feed, request: web.Request) -> None:
        self._feed, self._query = feed, request.query
        self._topics: dict[Key, Topic] = {}
        self._versions: dict[Key, int] = {}
        self._payload: str | None = None
        self.woken = asyncio.Event()
        self.dismissed = False

    def news(self) -> bytes:
        self.woken.clear()
        self._join(SCENE)
        self._choose()
        trouble = self._feed.trouble(list(self._topics.values()))
        lines = [topic.since(self._versions.get(key, 0)) for key, topic in self._topics.items()]
        self._versions = {key: topic.version for key, topic in self._topics.items()}
        return b"".join([*lines, _pulse(round(time.time()), trouble)])

    def leave(self, keep: Key | None = None) -> None:
        for key in self._topics.keys() - {keep}:
            del self._topics[key]
            self._feed.leave(key, self.woken)

    def _choose(self) -> None:
        """The payload asked for, or else the scene's first, which stays while it is on the air."""
        scene, ask = self._topics[SCENE].value, self._query.get
        stays = self._payload in scene.get("payloads", ())
        payload = ask("payload") or (self._payload if stays else scene.get("first"))
        if payload and payload != self._payload:
            self._payload = payload
            self.leave(keep=SCENE)
        if self._payload:
            flight = self._join(Key("flight", self._payload, ask("flight")))
            # A field needs the whole flight read, which would hold up its sketch.
            if flight.version and "sketch" not in flight.value:
                self._join(Key("field", self._payload, ask("flight"), ask("field")))

    def _join(self, key: Key) -> Topic:
        if key not in self._topics:
            self._topics[key] = self._feed.join(key, self.woken)
        return self._topics[key]


class Viewers:
    def __init__(self, feed: Feed, streets: Json) -> None:
        self._feed, self._streets = feed, streets
        self._all: set[_Viewer] = set()
        metrics.VIEWERS.set_function(lambda: len(self._all))

    async def events(self, request: web.Request) -> web.StreamResponse:
        caller = await caller_of(request)
        await self._feed.live()
        if len(self._all) >= limits.VIEWERS:
            raise Refusal(503, "busy", f"over the limit of {limits.VIEWERS} viewers")
        response = web.StreamResponse(headers=_HEADERS)
        hello = {"account": _account(caller), "streets": self._streets}
        self._all.add(viewer := _Viewer(self._feed, request))
        try:
            with suppress(ConnectionError, Refusal):
                await response.prepare(request)
                await response.write(GZIP_HEADER + line({"hello": {"is": hello}}))
                while not viewer.dismissed and await _unchanged(request, caller):
                    await response.write(viewer.news())
                    with suppress(TimeoutError):
                        async with asyncio.timeout(PULSE_SECONDS):
                            await viewer.woken.wait()
        finally:
            self._all.remove(viewer)
            viewer.leave()
        return response

    def dismiss(self) -> None:
        for viewer in self._all:
            viewer.dismissed = True
            viewer.woken.set()


async def _unchanged(request: web.Request, caller: Caller) -> bool:
    """The account may have been removed since. While CouchDB is down, there is no telling."""
    try:
        return await caller_of(request) == caller
    except SkyloftError:
        return True

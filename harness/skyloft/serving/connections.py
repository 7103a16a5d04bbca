"""What each client is making the server hold, and which client goes when that is too much."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, cast

from aiohttp import StreamReader, web

log = logging.getLogger(__name__)

#: What is read from a socket at a time. A connection may hold a few of these uncounted.
READ_BYTES = 8_192

#: `reply` is aiohttp's copy of the last one, which it keeps until the next request.
Holding = Literal["headers", "body", "reply", "unsent"]


@dataclass(frozen=True)
class Bounds:
    #: Beyond this many, the one that has kept the server waiting longest is closed.
    connections: int = 2_000
    #: How long a client may take over a request's headers, or pause in a body or a reply.
    silent_seconds: float = 20
    header_bytes: int = 65_536
    #: What all connections together may hold in unfinished requests and unread replies.
    held_bytes: int = 24_000_000


class Crowded(Exception):
    """A body was given up, since others needed the memory."""


class Connection(asyncio.BufferedProtocol):
    """Stands between a socket and aiohttp."""

    transport: asyncio.Transport

    def __init__(self, crowd: "Crowd", http: web.RequestHandler) -> None:
        self._crowd = crowd
        self._http = http
        self._serving = False
        self._upgraded = False
        self._promised = 0
        self._body: StreamReader | None = None
        #: When the client last did what the server was waiting for.
        self.heard = time.monotonic()
        self.held: dict[Holding, int] = {"headers": 0, "body": 0, "reply": 0, "unsent": 0}
        #: Set while a body is being read. It refuses the request, which is kinder than a reset.
        self.give_up_body: Callable[[type[Exception]], None] | None = None

    @classmethod
    def of(cls, request: web.Request) -> "Connection | None":
        protocol = request.transport and request.transport.get_protocol()
        return protocol if isinstance(protocol, cls) else None

    def begin(self, request: web.Request) -> None:
        self._serving, self._body = True, request.content
        self._promised = request.content_length or 0
        self._upgraded = "Upgrade" in request.headers and not request.body_exists

    def end(self, reply_bytes: int) -> None:
        self._serving = self._upgraded = False
        self._promised = 0
        self.heard = time.monotonic()
        self.hold("headers", 0)
        self.hold("reply", reply_bytes)

    def hold(self, what: Holding, size: int) -> None:
        if (growth := size - self.held[what]) and self in self._crowd.members:
            self.held[what] = size
            self._crowd.count(self, growth)

    def keeps_waiting(self) -> bool:
        """Whether the next move is the client's."""
        owes_body = self._in_body() and self.transport.is_reading()
        return not self._serving or owes_body or self.held["unsent"] > 0

    def burden(self, now: float) -> float:
        """What it holds or has promised to send, weighted by how long it has been silent."""
        return max(sum(self.held.values()), self._promised) * (now - self.heard + 0.1)

    def measure_unsent(self) -> None:
        if (unsent := self.transport.get_write_buffer_size()) < self.held["unsent"]:
            self.heard = time.monotonic()
        self.hold("unsent", unsent)

    def _in_body(self) -> bool:
        return self._body is not None and not self._body.is_eof()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.transport.set_write_buffer_limits(0)  # So that the first unsent byte is reported.
        self._http.connection_made(transport)
        self._crowd.admit(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._crowd.forget(self)
        self._http.connection_lost(error)

    def get_buffer(self, _: int) -> memoryview:
        return self._crowd.buffer

    def buffer_updated(self, count: int) -> None:
        in_body = self._in_body()
        self._http.data_received(bytes(self._crowd.buffer[:count]))
        if in_body:
            self.heard = time.monotonic()
        elif not self._upgraded:
            self.hold("headers", self.held["headers"] + count)
            if self.held["headers"] > self._crowd.bounds.header_bytes:
                self._crowd.close(self, "sent too much ahead of a reply")

    def pause_writing(self) -> None:
        self._http.pause_writing()
        self.measure_unsent()

    def resume_writing(self) -> None:
        self._http.resume_writing()
        self.measure_unsent()


class Crowd:
    """All of a server's connections."""

    def __init__(self, bounds: Bounds) -> None:
        self.bounds = bounds
        self.members: set[Connection] = set()
        self.buffer = memoryview(bytearray(READ_BYTES))
        self._held = 0
        self._closed: dict[str, int] = {}

    def admit(self, connection: Connection) -> None:
        self.members.add(connection)
        if len(self.members) > self.bounds.connections:
            waiting = (each for each in self.members if each.keeps_waiting())
            self.close(min(waiting, key=lambda each: each.heard), "waited while the port was full")

    def forget(self, connection: Connection) -> None:
        if connection in self.members:
            self.members.remove(connection)
            self._held -= sum(connection.held.values())

    def close(self, connection: Connection, why: str | None) -> None:
        if why:
            self._closed[why] = self._closed.get(why, 0) + 1
        self.forget(connection)
        connection.transport.abort()

    def count(self, grower: Connection, growth: int) -> None:
        """Make room, at the cost of those who have held the most for the longest."""
        self._held += growth
        if growth < 0 or self._held <= self.bounds.held_bytes:
            return
        now = time.monotonic()
        others = [
            each
            for each in self.members - {grower}
            if (each.give_up_body or each.keeps_waiting()) and any(each.held.values())
        ]
        others.sort(key=lambda each: each.burden(now))
        # A tenth more than is needed, so that the next few bytes cost no search.
        while others and self._held > self.bounds.held_bytes * 0.9:
            self._shed(others.pop(), Crowded, "held memory that others needed")

    def sweep(self) -> None:
        now = time.monotonic()
        for connection in list(self.members):
            if connection.held["unsent"]:
                connection.measure_unsent()
            if not connection.keeps_waiting():
                connection.heard = now
            elif now - connection.heard > self.bounds.silent_seconds:
                why = "stopped reading" if connection.held["unsent"] else None
                self._shed(connection, TimeoutError, why)

    def report(self) -> None:
        while self._closed:
            why, count = self._closed.popitem()
            log.warning("closed %d connection(s) that %s", count, why)

    def _shed(self, connection: Connection, error: type[Exception], why: str | None) -> None:
        if connection.give_up_body:
            connection.give_up_body(error)
        else:
            self.close(connection, why)

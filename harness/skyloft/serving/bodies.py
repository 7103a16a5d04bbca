"""Reading a request's body, within limits of size, time and the server's memory."""

import asyncio
import zlib
from weakref import WeakKeyDictionary

from aiohttp import web

from skyloft.serving.connections import Connection

_SMALL_BYTES = 32_768
# About as long as a handler takes over a large body, during which nobody else is served.
_PAUSE_SECONDS_A_BYTE = 0.05 / 1e6
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_turns: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()


class BadEncoding(Exception):
    """The body is not what its Content-Encoding says."""


async def read_body(request: web.Request, max_bytes: int, seconds: float) -> bytes:
    """The body, unpacked if it was gzipped. `max_bytes` holds both before and after that.

    Raises `web.HTTPRequestEntityTooLarge`, `TimeoutError`, `ConnectionError`, `Crowded` or
    `BadEncoding`.
    """
    _check(request.content_length or 0, max_bytes)
    connection = Connection.of(request)
    cause: type[Exception] = TimeoutError

    def give_up(error: type[Exception]) -> None:
        nonlocal cause
        if connection and not timeout.expired():
            cause, connection.give_up_body = error, None
            connection.hold("body", 0)
            timeout.reschedule(0)

    try:
        async with asyncio.timeout(seconds) as timeout:
            if connection:
                connection.give_up_body = give_up
            body = await _gather(request, connection, max_bytes)
            return await _unpack_in_turn(request, body, max_bytes)
    except TimeoutError:
        raise cause from None
    except web.RequestPayloadError:
        raise ConnectionError from None
    finally:
        if connection:
            connection.give_up_body = None
            connection.hold("body", 0)


def _check(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise web.HTTPRequestEntityTooLarge(max_bytes, size)


async def _gather(request: web.Request, connection: Connection | None, max_bytes: int) -> bytes:
    pieces, size = [], 0
    try:
        while piece := await request.content.readany():
            pieces.append(piece)
            _check(size := size + len(piece), max_bytes)
            if connection:
                connection.hold("body", size)
        return b"".join(pieces)
    finally:
        pieces.clear()  # An exception's traceback would keep them.


async def _unpack_in_turn(request: web.Request, body: bytes, max_bytes: int) -> bytes:
    """Large bodies go to their handlers one at a time, with a pause for the small ones between."""
    encoding = request.headers.get("Content-Encoding", "identity").lower()
    if len(plain := _unpack(body, encoding, _SMALL_BYTES)) > _SMALL_BYTES:
        del plain
        async with _turns.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            plain = _unpack(body, encoding, max_bytes)
            await asyncio.sleep(len(plain) * _PAUSE_SECONDS_A_BYTE)
    _check(len(plain), max_bytes)
    return plain


def _unpack(body: bytes, encoding: str, max_bytes: int) -> bytes:
    """Stops as soon as the result is over `max_bytes`."""
    if encoding not in {"gzip", "deflate"}:
        return body
    stream = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        plain = stream.decompress(body, max_bytes + 1)
    except zlib.error:
        raise BadEncoding from None
    if len(plain) <= max_bytes and (stream.unused_data or not stream.eof):
        raise BadEncoding
    return plain

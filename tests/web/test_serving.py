"""The bounds on connections, made small enough to reach quickly."""

import asyncio
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from skyloft.serving import Bounds, Crowded, Server, read_body

GET = b"GET /%b HTTP/1.1\r\nHost: a\r\n\r\n"
POST = b"POST /body HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n"
LARGE = 12_000_000  # More than the kernel buffers.


async def body(request):
    try:
        return web.Response(text=f"{len(await read_body(request, 100_000, 30))}")
    except (Crowded, TimeoutError) as error:
        return web.Response(status=503 if isinstance(error, Crowded) else 408)


async def large(_):
    return web.Response(body=bytes(LARGE))


async def slow(_):
    await asyncio.sleep(0.8)
    return web.Response()


@asynccontextmanager
async def serving(**bounds):
    """A function that connects and sends something."""
    app = web.Application()
    app.add_routes([web.post("/body", body), web.get("/large", large), web.get("/slow", slow)])
    server, writers = Server(app, Bounds(**bounds)), []
    port = await server.start("127.0.0.1", 0)

    async def connect(sending):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writers.append(writer)
        writer.write(sending)
        await asyncio.sleep(0.02)
        return reader, writer

    try:
        async with asyncio.timeout(20):
            yield connect
    finally:
        for writer in writers:
            writer.close()
        await server.stop()


async def status(reader):
    """None if the connection was closed with no reply."""
    with suppress(ConnectionError, IndexError):
        return int((await reader.readline()).split()[1])


async def length(reader):
    """How much arrives before the connection is closed."""
    size = 0
    with suppress(ConnectionError):
        while piece := await reader.read(1_000_000):
            size += len(piece)
    return size


def in_a_loop(test):
    return lambda: asyncio.run(test())


@in_a_loop
async def test_only_those_who_keep_the_server_waiting_are_timed_out():
    async with serving(silent_seconds=0.3) as connect:
        sent = [GET % b"large", b"", b"GET / HT", POST % 9 + b"abc", GET % b"slow"]
        unread, *others = [(await connect(each))[0] for each in sent]
        assert [await status(reader) for reader in others] == [None, None, 408, 200]
        await length(others[-1])  # It is closed in its turn, once idle.
        assert await length(unread) < LARGE


@in_a_loop
async def test_a_slow_sender_and_a_slow_reader_are_served():
    async with serving(silent_seconds=0.6) as connect:
        download, _ = await connect(GET % b"large")
        reply, upload = await connect(POST % 12)
        for _ in range(12):
            upload.write(b"x")
            await download.readexactly(LARGE // 12)
            await asyncio.sleep(0.08)
        assert await status(reply) == 200


@in_a_loop
async def test_a_full_port_closes_the_longest_silent_and_not_those_being_served():
    async with serving(connections=3) as connect:
        served, oldest, newer, _ = [await connect(each) for each in (GET % b"slow", b"", b"", b"")]
        newer[1].write(POST % 0)
        assert [await status(each[0]) for each in (served, oldest, newer)] == [200, None, 200]


@in_a_loop
async def test_stalled_bodies_and_unread_replies_make_way():
    async with serving(held_bytes=100_000) as connect:
        stalled, rest = await connect(POST % 90_000 + bytes(80_000))
        prompt, _ = await connect(POST % 90_000 + bytes(90_000))
        assert [await status(stalled), await status(prompt)] == [503, 200]
        rest.write(bytes(10_000))
        unread, _ = await connect(GET % b"large")
        read, _ = await connect(GET % b"large")
        await read.readexactly(LARGE)
        assert await length(unread) < LARGE

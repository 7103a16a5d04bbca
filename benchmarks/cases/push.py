"""The SimplePush service, against AeroGear's method with no service in front of it"""

import asyncio
import itertools
import random
import resource
import statistics
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import aiohttp
import psutil

from benchmarks.bench import Bench, seconds
from benchmarks.cases.channels import aerogear
from skyloft.channels.store import ChannelStore
from skyloft.operations.deploying import deploy
from skyloft.servers.probes import http_answers
from skyloft.servers.process import free_port

DEVICES = 5_000
SENDERS = 32
Device = tuple[aiohttp.ClientWebSocketResponse, str]
_versions = itertools.count(10**9)


async def connect(http: aiohttp.ClientSession, url: str) -> list[Device]:
    """Each device says hello and registers a channel. Gives its socket and its endpoint."""
    at_once = asyncio.Semaphore(500)

    async def one() -> Device:
        async with at_once:
            socket = await http.ws_connect(f"{url}/simplepush/websocket")
            await socket.send_json({"messageType": "hello", "uaid": "", "channelIDs": []})
            await socket.receive_json()
            await socket.send_json({"messageType": "register", "channelID": str(uuid.uuid4())})
            return socket, (await socket.receive_json())["pushEndpoint"]

    return await asyncio.gather(*(one() for _ in range(DEVICES)))


async def put(http: aiohttp.ClientSession, endpoint: str) -> None:
    async with http.put(endpoint, data={"version": next(_versions)}) as reply:
        reply.raise_for_status()


async def delay(http: aiohttp.ClientSession, device: Device) -> float:
    """The milliseconds from the start of a PUT to the device's notification."""
    socket, endpoint = device
    started = time.perf_counter()
    sent = asyncio.create_task(put(http, endpoint))
    notification = await socket.receive_json(timeout=30)
    elapsed = time.perf_counter() - started
    await sent
    await socket.send_json(notification | {"messageType": "ack"})
    await socket.send_str("{}")
    await socket.receive()
    return 1000 * elapsed


async def rate(http: aiohttp.ClientSession, devices: list[Device]) -> float:
    """Notifications a second, until the last has reached its device."""
    queue = iter(devices)

    async def sender() -> None:
        for _, endpoint in queue:
            await put(http, endpoint)

    started = time.perf_counter()
    await asyncio.gather(*(sender() for _ in range(SENDERS)))
    for socket, _ in devices:
        await socket.receive(30)
    return len(devices) / (time.perf_counter() - started)


def peer_rate(store: ChannelStore, devices: list[Device]) -> float:
    tokens = [endpoint.rpartition("/")[2] for _, endpoint in devices]
    with ThreadPoolExecutor(SENDERS) as pool:
        notify = partial(aerogear, store.database, True)
        return len(tokens) / seconds(lambda: list(pool.map(notify, tokens)))


def measure(bench: Bench, store: ChannelStore, url: str, service: psutil.Process) -> None:
    async def session() -> aiohttp.ClientSession:
        return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))

    with asyncio.Runner() as loop:
        http = loop.run(session())
        devices = loop.run(connect(http, url))
        random.shuffle(devices)
        unused = iter(devices)
        take = partial(itertools.islice, unused)
        bench.settle()
        delays = [loop.run(delay(http, device)) for device in take(DEVICES // 50)]
        bench.report("From PUT to device, median", statistics.median(delays), "ms", "under 50")
        bench.compare(
            f"Notifications from {SENDERS} senders; the peer writes an ack too",
            lambda: loop.run(rate(http, list(take(DEVICES // 5)))),
            lambda: peer_rate(store, list(take(DEVICES // 25))),
            "8x",
        )
        memory = service.memory_info().rss / 1e6
        bench.report(f"Memory, with {DEVICES:,} devices connected", memory, "MB", "under 300")
        loop.run(http.close())


def run(bench: Bench) -> None:
    if bench.scale != 1:
        return
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, DEVICES + 500), most))
    url = f"http://127.0.0.1:{free_port()}"
    # Every client here has one address, so the rate limit for an address is lifted.
    options = ("--port", url.rpartition(":")[2], "--rate", "1e6", "--resend", "1h")
    with bench.databases() as settings, ChannelStore(settings) as store:
        deploy(settings)
        with (
            bench.service(settings, "sync"),
            bench.service(settings, "channel", "serve", *options) as process,
        ):
            process.wait_until(lambda: http_answers(url, "/health"))
            service = process.find()
            assert service
            measure(bench, store, url, service)

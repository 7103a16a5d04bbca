"""A SimplePush service to test, and a scripted device on a real WebSocket."""

import asyncio
import functools
import re
import uuid
from contextlib import asynccontextmanager, contextmanager

import aiohttp

from tests.support import background, eventually


@contextmanager
def service(settings, *options, port=0):
    """The real command. Its `url` is where it listens."""
    with background(settings, "channel", "serve", "--port", port, *options) as process:
        process.url = eventually(lambda: re.search(r"listening on (\S+)", process.output()), 60)[1]
        yield process


def in_a_loop(test):
    """Lets pytest run an async test."""

    @functools.wraps(test)
    def run(*args, **fixtures):
        asyncio.run(test(*args, **fixtures))

    return run


def new_id():
    return str(uuid.uuid4())


async def put(endpoint, body, method="PUT"):
    async with aiohttp.request(method, endpoint, data=body) as reply:
        return reply.status


class Device:
    def __init__(self, socket):
        self.socket = socket

    async def send(self, type, **fields):
        await self.socket.send_json({"messageType": type, **fields})

    async def ask(self, type, **fields):
        await self.send(type, **fields)
        return await self.socket.receive_json(timeout=30)

    async def hello(self, uaid="", chids=()):
        self.uaid = (await self.ask("hello", uaid=uaid, channelIDs=list(chids)))["uaid"]
        return self.uaid

    async def register(self):
        """A new channel's id and endpoint."""
        reply = await self.ask("register", channelID=new_id())
        return reply["channelID"], reply["pushEndpoint"]

    async def notified(self):
        message = await self.socket.receive_json(timeout=30)
        assert message["messageType"] == "notification"
        return {update["channelID"]: update["version"] for update in message["updates"]}

    async def ack(self, versions):
        await self.send(
            "ack", updates=[{"channelID": c, "version": v} for c, v in versions.items()]
        )

    async def ping(self):
        """What comes before the answer. All that was sent earlier has been dealt with by then."""
        await self.socket.send_str("{}")
        before = []
        while message := await self.socket.receive_json(timeout=30):
            before.append(message)
        return before

    async def closed(self):
        """The code and reason with which the service closes the socket."""
        while (frame := await self.socket.receive(30)).type is aiohttp.WSMsgType.TEXT:
            pass
        return frame.data, frame.extra


@asynccontextmanager
async def connect(url, **options):
    async with (
        aiohttp.ClientSession() as http,
        http.ws_connect(f"{url}/simplepush/websocket", **options) as socket,
    ):
        yield Device(socket)

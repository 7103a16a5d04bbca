"""One device's WebSocket: the SimplePush messages, and the answer to each."""

import asyncio
import logging
import re
import uuid
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import orjson
from aiohttp import WSCloseCode, WSMsgType, web

from skyloft.channels.records import ChannelConflict, ChannelError, is_name, version_of
from skyloft.channels.service.outbox import Outbox
from skyloft.couch import Json
from skyloft.errors import SkyloftError

if TYPE_CHECKING:
    from skyloft.channels.service.hub import Hub

log = logging.getLogger(__name__)
_UUID = re.compile("-?".join(f"[0-9a-fA-F]{{{n}}}" for n in (8, 4, 4, 4, 12)))
_UNAVAILABLE = "the database is unavailable; try again"


class Session:
    """Takes a device's messages one at a time, in their order."""

    def __init__(self, hub: "Hub", socket: web.WebSocketResponse, address: str, url: str) -> None:
        """`url` is what a token is added to, to make an endpoint."""
        self._hub, self._desk, self._options = hub, hub.desk, hub.options
        self._socket, self._address, self._url = socket, address, url
        self._key = uuid.uuid4().hex
        self._chids: set[str] = set()
        self.uaid = ""
        #: Whether the store has a record of when this device was seen.
        self.leased = False
        self.outbox = Outbox(self._send, lambda: hub.desk.pending(self.uaid), hub.options.resend)

    async def run(self) -> None:
        try:
            async with asyncio.timeout(self._options.hello_seconds) as hello_due:
                async for frame in self._socket:
                    if frame.type is WSMsgType.ERROR:
                        log.info("closed a socket of %s: a bad or oversized frame", self._address)
                    else:
                        await self._take(frame.data, hello_due)
        except TimeoutError:
            await self.close(WSCloseCode.POLICY_VIOLATION, "no hello came in time")
        finally:
            self.outbox.close()

    async def close(self, code: WSCloseCode, reason: str) -> None:
        if code is WSCloseCode.POLICY_VIOLATION:
            log.info("closed a socket of %s: %s", self._address, reason)
        await self._socket.close(code=code, message=reason.encode(), drain=False)

    async def _take(self, data: str | bytes, hello_due: asyncio.Timeout) -> None:
        message = _parse(data)
        kind = str(message.get("messageType", "ping")).lower() if message is not None else ""
        cleared = self._cleared_by(message) if message and kind == "ack" else {}
        # An ack that clears something is an answer, so its rate is not the device's choice.
        if not cleared and not self._hub.device_rates.take(self._key):
            limit = f"over the limit of {self._options.device_rate:g} messages a second"
            await self.close(WSCloseCode.POLICY_VIOLATION, limit)
        elif message is None:
            self._ignore("a frame that is not a JSON object")
        elif kind == "ping":
            await self._send({})
        elif kind not in {"hello", "register", "unregister", "ack"}:
            self._ignore("an unknown messageType")
        elif (kind == "hello") == bool(self.uaid):
            self._ignore("a second hello" if self.uaid else f"a {kind} before the hello")
        elif kind == "hello":
            hello_due.reschedule(None)
            await self._hello(message.get("uaid"), message.get("channelIDs"))
        elif kind == "ack":
            if not cleared:
                self._ignore("an ack whose `updates` match no unacknowledged notification")
            await asyncio.gather(*map(self._acknowledge, cleared, cleared.values()))
        else:
            chid = message.get("channelID")
            echo = {"messageType": kind, "channelID": chid if isinstance(chid, str) else None}
            await self._send(echo | await self._do(kind, chid))

    async def _hello(self, uaid: Any, listed: Any) -> None:
        named = isinstance(listed, list) and all(isinstance(chid, str) for chid in listed)
        try:
            await self._hub.ready()
            known = isinstance(uaid, str) and _UUID.fullmatch(uaid)
            if not (known and await self._resume(uaid, set(listed) if named else None)):
                self._hub.join(self, str(uuid.uuid4()))
        except SkyloftError as error:
            log.warning("refused a hello: %s", error)
            await self._send({"messageType": "hello", "status": 503, "error": _UNAVAILABLE})
            await self.close(WSCloseCode.TRY_AGAIN_LATER, _UNAVAILABLE)
        else:
            await self._send({"messageType": "hello", "uaid": self.uaid, "status": 200})
            self.outbox.open()

    async def _resume(self, uaid: str, listed: set[str] | None) -> bool:
        """False if its channels expired unknown to it, which only a new uaid can tell a device."""
        standing = await self._desk.greet((uaid, listed))
        if standing.leased is False and not standing.chids and listed != set():
            return False
        self._chids, self.leased = standing.chids, bool(standing.leased)
        self._hub.join(self, uaid)  # First, so that what the read misses comes from the feed.
        self.outbox.offer(await self._desk.pending(uaid))
        return True

    async def _do(self, kind: str, chid: Any) -> Json:
        if not is_name(chid):
            return _refusal(400, "channelID must be a short ASCII text, such as a UUID")
        if not self._hub.rates.take(self._address):
            return _refusal(429, self._hub.over_rate)
        try:
            return await (self._register if kind == "register" else self._unregister)(chid)
        except SkyloftError as error:
            log.warning("failed to %s a channel: %s", kind, error)
            return _refusal(500, _UNAVAILABLE)

    async def _register(self, chid: str) -> Json:
        if chid not in self._chids and len(self._chids) >= self._options.channels:
            return _refusal(403, f"a device may have {self._options.channels} channels at most")
        if not self.leased:
            await self._desk.renew((self.uaid, True))
            self.leased = True
        channel = await self._desk.register({"chid": chid, "uaid": self.uaid, "leased": True})
        if isinstance(channel, ChannelError):
            return _refusal(409 if isinstance(channel, ChannelConflict) else 400, str(channel))
        self._chids.add(chid)
        return {"status": 200, "pushEndpoint": self._url + channel.token}

    async def _unregister(self, chid: str) -> Json:
        """Another device's channel stays, and the answer does not give away that it exists."""
        await self._desk.unregister({"chid": chid, "uaid": self.uaid})
        self._chids.discard(chid)
        self.outbox.drop(chid)
        return {"status": 200}

    def _cleared_by(self, ack: Json) -> dict[str, int]:
        """The updates in an ack that reach the version that was sent."""
        updates, cleared = ack.get("updates"), {}
        for update in updates if isinstance(updates, list) else ():
            if isinstance(update, dict) and is_name(chid := update.get("channelID")):
                version = version_of(str(update.get("version")))
                if version is not None and version >= self.outbox.versions.get(chid, version + 1):
                    cleared[chid] = version
        return cleared

    async def _acknowledge(self, chid: str, version: int) -> None:
        # If the store fails, the notification is sent again, and so acknowledged again.
        with suppress(SkyloftError):
            await self._desk.acknowledge({"uaid": self.uaid, "chid": chid, "version": str(version)})
            self.outbox.drop(chid, version)

    async def _send(self, message: Json) -> None:
        with suppress(ConnectionError):
            await self._socket.send_frame(orjson.dumps(message), WSMsgType.TEXT)

    def _ignore(self, what: str) -> None:
        """The protocol has no reply for these."""
        log.info("ignored %s from %s", what, self._address)


def _parse(data: str | bytes) -> Json | None:
    try:
        message = orjson.loads(data)
    except orjson.JSONDecodeError:
        return None
    return message if isinstance(message, dict) else None


def _refusal(status: int, reason: str) -> Json:
    return {"status": status, "error": reason}

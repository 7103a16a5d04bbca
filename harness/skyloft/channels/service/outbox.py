"""What one connected device has still to acknowledge."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress

from skyloft.channels.records import Channel
from skyloft.couch import Json
from skyloft.errors import SkyloftError


class Outbox:
    """Sends each notification at once, and all of them again every `resend` seconds.

    It holds one version for a channel, so a device that reads slowly costs no more than that.
    """

    def __init__(
        self,
        send: Callable[[Json], Awaitable[None]],
        stored: Callable[[], Awaitable[list[Channel]]],
        resend: float,
    ) -> None:
        self._send = send
        self._stored = stored
        self._resend = resend
        self.versions: dict[str, int] = {}
        self._unsent: set[str] = set()
        self._due: dict[str, float] = {}
        self._open = False
        self._sending: asyncio.Task[None] | None = None
        self._reminding: asyncio.Task[None] | None = None

    def offer(self, notifications: Iterable[Channel]) -> None:
        for each in notifications:
            if each.version > self.versions.get(each.chid, -1):
                self.versions[each.chid] = each.version
                self._queue(each.chid)
        self._wake()

    def drop(self, chid: str, up_to: float = float("inf")) -> None:
        if self.versions.get(chid, 0) <= up_to:
            self.versions.pop(chid, None)
            self._due.pop(chid, None)
            self._unsent.discard(chid)

    def open(self) -> None:
        """Nothing goes out before this, so that the reply to the hello comes first."""
        self._open = True
        self._wake()

    def close(self) -> None:
        self._open = False
        for task in (self._sending, self._reminding):
            if task:
                task.cancel()

    def _queue(self, chid: str) -> None:
        self._unsent.add(chid)
        self._due[chid] = time.monotonic() + self._resend

    def _wake(self) -> None:
        if self._open and self._unsent:
            if not self._sending or self._sending.done():
                self._sending = asyncio.create_task(self._flush())
            if not self._reminding or self._reminding.done():
                self._reminding = asyncio.create_task(self._remind())

    async def _flush(self) -> None:
        while self._unsent:
            updates = [{"channelID": c, "version": self.versions[c]} for c in sorted(self._unsent)]
            self._unsent.clear()
            await self._send({"messageType": "notification", "updates": updates})

    async def _remind(self) -> None:
        while self._due:
            if (wait := min(self._due.values()) - time.monotonic()) > 0:
                await asyncio.sleep(wait)
                continue
            before = dict(self.versions)
            # The store is asked, since another program may have cleared some. If it fails, all go.
            with suppress(SkyloftError):
                for chid in before.keys() - {ack.chid for ack in await self._stored()}:
                    self.drop(chid, before[chid])
            for chid in self.versions:
                self._queue(chid)
            self._wake()

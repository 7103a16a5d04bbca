"""The connected devices, and the work that goes on for all of them.

Every notification reaches a device by way of CouchDB's changes feed. So it makes no difference
whether this service stored it, or another, or a program with a `ChannelStore`.
"""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Any

from aiohttp import WSCloseCode

from skyloft.channels.feed import Notifications, pause_if_busy
from skyloft.channels.records import Channel
from skyloft.channels.service.desk import Desk
from skyloft.channels.service.options import BURST_SECONDS, Options
from skyloft.channels.service.session import Session
from skyloft.errors import SkyloftError, Unavailable
from skyloft.retry import forever
from skyloft.serving import Buckets
from skyloft.settings import Settings

log = logging.getLogger(__name__)
_READY_SECONDS = 3


class Hub:
    def __init__(self, settings: Settings, options: Options) -> None:
        self.options = options
        self.desk = Desk(settings, options.expire)
        self.rates = Buckets(options.rate, options.rate * BURST_SECONDS)
        self.over_rate = f"over the limit of {options.rate:g} requests a second"
        self.device_rates = Buckets(options.device_rate, options.device_rate * BURST_SECONDS)
        self._sessions: set[Session] = set()
        self._by_uaid: dict[str, Session] = {}
        self._following = asyncio.Event()
        self._stopping = threading.Event()
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def is_full(self) -> bool:
        return len(self._sessions) >= self.options.connections

    def start(self) -> None:
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._follow, args=(loop,), daemon=True).start()
        self._spawn(self._keep_leases())

    async def stop(self) -> None:
        self._stopping.set()
        for task in self._tasks:
            task.cancel()
        reason = "the service is stopping"
        await asyncio.gather(*(s.close(WSCloseCode.GOING_AWAY, reason) for s in self._sessions))

    async def ready(self) -> None:
        """A device is let in only while notifications can reach it."""
        try:
            await asyncio.wait_for(self._following.wait(), _READY_SECONDS)
        except TimeoutError:
            raise Unavailable("CouchDB's changes feed does not answer") from None

    @asynccontextmanager
    async def holding(self, session: Session) -> AsyncIterator[None]:
        self._sessions.add(session)
        try:
            yield
        finally:
            self._sessions.remove(session)
            if self._by_uaid.get(session.uaid) is session:
                del self._by_uaid[session.uaid]
                await self._renew(session, connected=False)

    def join(self, session: Session, uaid: str) -> None:
        if older := self._by_uaid.get(uaid):
            self._spawn(older.close(WSCloseCode.OK, "this uaid has connected again"))
        session.uaid, self._by_uaid[uaid] = uaid, session

    def _follow(self, loop: asyncio.AbstractEventLoop) -> None:
        feed = cache(lambda: Notifications(self.desk.database))

        def step() -> None:
            reader = feed()
            if not self._following.is_set():
                loop.call_soon_threadsafe(self._following.set)
            if (found := reader.read()) and not self._stopping.is_set():
                loop.call_soon_threadsafe(self._deliver, found)
                pause_if_busy(len(found))

        try:
            forever(step, self._stopping)
        except Exception as error:
            # Without the feed no device hears anything, so the service must end and be restarted.
            loop.call_soon_threadsafe(_exit, error)

    def _deliver(self, notifications: list[Channel]) -> None:
        for each in notifications:
            if session := self._by_uaid.get(each.uaid):
                session.outbox.offer([each])

    async def _keep_leases(self) -> None:
        """It begins with a pause, in which devices can come back after the service was down."""
        while True:
            await asyncio.sleep(self.desk.leases.period)
            await asyncio.gather(*(self._renew(s, connected=True) for s in self._by_uaid.values()))
            try:
                if taken := await asyncio.to_thread(self.desk.leases.reap):
                    log.info("removed %d channels of devices that stayed away", taken)
            except SkyloftError as error:
                log.warning("could not look for expired channels: %s", error)

    async def _renew(self, session: Session, *, connected: bool) -> None:
        if session.leased:
            with suppress(SkyloftError):  # The last renewal covers it for a while.
                await self.desk.renew((session.uaid, connected))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


def _exit(error: Exception) -> None:
    raise SystemExit(f"skyloft: {error}")

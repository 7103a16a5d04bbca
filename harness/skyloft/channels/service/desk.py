"""The store's operations as the service needs them: awaited one by one, carried out in batches."""

from dataclasses import dataclass
from functools import partial

from skyloft.channels import batch
from skyloft.channels.gather import Gatherer
from skyloft.channels.records import Channel, ChannelError
from skyloft.channels.service.batcher import Batcher
from skyloft.channels.service.hints import Hints
from skyloft.channels.service.leases import Leases
from skyloft.couch import Database, Json
from skyloft.settings import Settings

_SILENT_SECONDS = 10


@dataclass(frozen=True)
class Standing:
    """What the store has for a device that has said hello."""

    chids: set[str]
    #: Whether it has a lease on channels. None if it never had one.
    leased: bool | None


class Desk:
    """Each operation raises a `SkyloftError` if CouchDB fails, and returns a `ChannelError`."""

    def __init__(self, settings: Settings, expire: float) -> None:
        self.database = Database(settings.couch(_SILENT_SECONDS), settings.channels_db)
        self.leases = Leases(self.database, expire)
        self._gatherer = Gatherer(self.database)
        self._hints = Hints(settings)
        self.greet = Batcher(self._greet)
        self.pending = Batcher(self._pending)
        self.renew = Batcher(self._renew)
        self.register = Batcher(partial(batch.register, self.database))
        self.unregister = Batcher(partial(batch.run, self.database, "remove"))
        self.acknowledge = Batcher(self._acknowledge)
        self._chid_of = Batcher(self._hints.chids)
        self._notify_known = Batcher(partial(batch.notify, self.database))
        self._notify_unknown = Batcher(partial(batch.notify, self.database))

    async def notify(self, token: str, version: int | None) -> Channel | ChannelError:
        # A wrong token costs a view query, which waits for the index. Those that the mirror
        # vouches for do not queue behind that.
        lane = self._notify_known if await self._chid_of(token) else self._notify_unknown
        return await lane((token, version))

    def _greet(self, hellos: list[tuple[str, set[str] | None]]) -> list[Standing]:
        """Each is a uaid and, if the device gave them, the chids that it wants to keep."""
        uaids = [uaid for uaid, _ in hellos]
        devices = self.leases.devices(uaids)
        self.leases.renew({uaid: True for uaid, leased in devices.items() if leased})
        channels = self._gatherer.view("uaid", uaids)
        unwanted = [
            channel
            for uaid, listed in hellos
            for channel in channels[uaid]
            if devices.get(uaid) is False or (listed is not None and channel["chid"] not in listed)
        ]
        gone = {channel["chid"] for channel in self.leases.release(unwanted)}
        return [
            Standing({channel["chid"] for channel in channels[uaid]} - gone, devices.get(uaid))
            for uaid in uaids
        ]

    def _pending(self, uaids: list[str]) -> list[list[Channel]]:
        acks = self._gatherer.view("unacks", uaids)
        return [list(map(Channel.of, acks[uaid])) for uaid in uaids]

    def _renew(self, devices: list[tuple[str, bool]]) -> list[None]:
        self.leases.renew(dict(devices))
        return [None] * len(devices)

    def _acknowledge(self, items: list[Json]) -> list[batch.Job]:
        tokens = self._hints.tokens([item["chid"] for item in items])
        hinted = (item | {"hint": token} for item, token in zip(items, tokens, strict=True))
        return batch.run(self.database, "acknowledge", hinted)

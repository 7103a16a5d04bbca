"""The channel store, for Python programs."""

import math
import time
from collections.abc import Iterable
from typing import Any, Self, TypeVar

from skyloft.channels import batch
from skyloft.channels.feed import Notifications
from skyloft.channels.gather import Gatherer
from skyloft.channels.ids import id_of
from skyloft.channels.records import (
    Channel,
    ChannelError,
    StaleVersion,
    UnknownChannel,
    UnknownToken,
    refusal,
)
from skyloft.couch import Database
from skyloft.errors import Conflict, CouchError
from skyloft.retry import attempts
from skyloft.settings import Settings

T = TypeVar("T")


class ChannelStore:
    """SimplePush channels and their pending notifications. Safe to share between threads.

    A method for one channel raises a `ChannelError`. A method for many returns it in that
    channel's place, so that one refusal does not stop the rest.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        settings = settings or Settings.load()
        self.database = Database(settings.couch(), settings.channels_db)
        self._gatherer = Gatherer(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.couch.close()

    def register(self, chid: str, uaid: str, token: str | None = None) -> Channel:
        """Make a channel at version 0, or return the one that this uaid has under this chid."""
        return _raise_or_return(self.register_many([(chid, uaid, token)])[0])

    def register_many(
        self, channels: Iterable[tuple[str, str] | tuple[str, str, str | None]]
    ) -> list[Channel | ChannelError]:
        """Register each `(chid, uaid)` or `(chid, uaid, token)`."""
        fields = ("chid", "uaid", "token")
        items = (dict(zip(fields, channel, strict=False)) for channel in channels)
        return batch.register(self.database, items)

    def notify(self, token: str, version: int | None = None) -> Channel:
        """Raise a channel's version, and keep that pending until the device acknowledges it.

        With no `version`, the channel goes up by one.
        """
        return _raise_or_return(self.notify_many([(token, version)])[0])

    def notify_many(
        self, notifications: Iterable[tuple[str, int | None]]
    ) -> list[Channel | ChannelError]:
        """Notify each `(token, version)`."""
        return batch.notify(self.database, notifications)

    def raise_version(self, token: str, version: int) -> Channel:
        """Raise a channel's version and leave nothing pending, in one request."""
        try:
            return self._raise_at(id_of("channel", token), version)
        except UnknownToken:
            for doc in self._gatherer.view("token", [token])[token]:
                return self._raise_at(doc["_id"], version)
            raise

    def get(self, chid: str) -> Channel | None:
        return next(map(Channel.of, self._gatherer.view("channel", [chid])[chid]), None)

    def get_by_token(self, token: str) -> Channel | None:
        if doc := self.database.get(id_of("channel", token)):
            return Channel.of(doc)
        return next(map(Channel.of, self._gatherer.view("token", [token])[token]), None)

    def channels(self, uaid: str) -> list[Channel]:
        """A device's channels, by chid."""
        return self._listed("uaid", uaid)

    def pending(self, uaid: str) -> list[Channel]:
        """A device's unacknowledged notifications, one for a channel, by chid."""
        return list({ack.chid: ack for ack in self._listed("unacks", uaid)}.values())

    def wait(self, uaid: str, timeout: float | None = None) -> list[Channel]:
        """What is pending for a device, as soon as anything is; [] after `timeout` seconds."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        feed = Notifications(self.database)
        found = self.pending(uaid)
        while not found and (left := deadline - time.monotonic()) > 0:
            if any(ack.uaid == uaid for ack in feed.read(left)):
                found = self.pending(uaid)
        return found

    def acknowledge(self, uaid: str, chid: str, version: int) -> bool:
        """Clear the pending notification unless its version is higher; say whether one was."""
        item = {"uaid": uaid, "chid": chid, "version": str(version)}
        [job] = batch.run(self.database, "acknowledge", [item])
        if _raise_or_return(job.error or job.value) is None:
            raise UnknownChannel("no channel has this chid")
        return bool(job.value)

    def remove(self, uaid: str, chids: Iterable[str]) -> int:
        """Remove channels with their notifications, and return how many channels there were.

        If one is another uaid's, the rest are removed before `NotOwner` is raised.
        """
        chids = [chids] if isinstance(chids, str) else chids
        jobs = batch.run(self.database, "remove", ({"uaid": uaid, "chid": chid} for chid in chids))
        for job in jobs:
            _raise_or_return(job.error)
        return sum(doc["type"] == "channel" for job in jobs for doc in job.deleted)

    def remove_uaid(self, uaid: str) -> int:
        """Remove everything that a device has, and return how many channels there were."""
        return self.remove(uaid, {c.chid for c in self.channels(uaid) + self.pending(uaid)})

    def _listed(self, view: str, uaid: str) -> list[Channel]:
        rows = self.database.rows(f"channels/{view}", startkey=uaid, endkey=uaid)
        found = (Channel.of(row["value"]["doc"]) for row in rows)
        return sorted(found, key=lambda channel: (channel.chid, channel.version))

    def _raise_at(self, id: str, version: int) -> Channel:
        repeats = self.database.couch.repeats
        try:
            return Channel.of(attempts(Conflict)(self._call_version, id, version))
        except StaleVersion as stale:
            # A call that was sent again after its reply was lost finds its own version there.
            landed = self.database.couch.repeats != repeats and stale.current == version
            if landed and (doc := self.database.get(id)):
                return Channel.of(doc)
            raise

    def _call_version(self, id: str, version: int) -> Any:
        try:
            return self.database.call("channels", "version", {"version": str(version)}, id)
        except CouchError as error:
            if error.error in {"unknown_token", "stale_version", "bad_request"}:
                raise refusal(error.error, error.reason) from None
            raise


def _raise_or_return(result: T | ChannelError) -> T:
    if isinstance(result, ChannelError):
        raise result
    return result

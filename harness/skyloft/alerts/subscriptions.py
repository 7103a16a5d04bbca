"""Adding, listing, trying and removing alerts."""

import re
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime

from skyloft.alerts import address, events
from skyloft.alerts.ledger import Ledger
from skyloft.channels.records import UnknownChannel
from skyloft.channels.store import ChannelStore
from skyloft.couch import Json
from skyloft.errors import CouchError, SkyloftError
from skyloft.flights.archive import Archive
from skyloft.flights.records import LOST_AFTER
from skyloft.settings import Settings

_PREFIX = "alert:"


@dataclass(frozen=True)
class Alert:
    """All of an alert that may be shown. With no `payload`, it covers every one."""

    id: str
    #: The service's name, or the device's channel.
    to: str
    payload: str | None
    added: datetime

    @classmethod
    def of(cls, doc: Json) -> "Alert":
        added = datetime.fromisoformat(doc["added"])
        return cls(doc["_id"].removeprefix(_PREFIX), doc["to"], doc["payload"], added)


class Alerts:
    """Needs an admin. An alert is named by its id, or by its address."""

    def __init__(self, settings: Settings | None = None) -> None:
        self._settings = settings or Settings.load()
        self._ledger = Ledger(self._settings)

    def add(self, url: str, payload: str | None = None, link: str | None = None) -> Alert:
        """Send alerts to an apprise URL. `link` is the tracker's address, if not the gateway's."""
        if link and not re.fullmatch(r"https?://[^/?#\s]+[^?#\s]*", link):
            raise SkyloftError("a link looks like https://balloons.example.org")
        url = url.strip()
        return self._add(payload, {"url": url}, to=address.service_of(url), link=link)

    def follow(self, chid: str, payload: str | None = None) -> Alert:
        """Notify a device's own channel, with its next version, at each event."""
        self._subscriptions()
        with ChannelStore(self._settings) as store:
            if not (channel := store.get(chid)):
                raise UnknownChannel("no channel has this chid")
        return self._add(payload, {"token": channel.token}, to=f"channel {chid}")

    def all(self) -> list[Alert]:
        return list(map(Alert.of, self._subscriptions()))

    def remove(self, which: str) -> list[Alert]:
        found = self._find(which)
        for doc in found:
            self._ledger.database.delete(doc)
        return list(map(Alert.of, found))

    def test(self, which: str | None = None) -> list[tuple[Alert, str | None]]:
        """Send a message to one alert or to all, now. Gives each with its error, if it has one."""
        docs = self._subscriptions() if which is None else self._find(which)
        return [(Alert.of(doc), self._try(doc)) for doc in docs]

    def _add(self, payload: str | None, target: Json, **details: str | None) -> Alert:
        payload = (payload or "").strip() or None
        wanted = target | {"payload": payload}
        same = (doc for doc in self._subscriptions() if wanted.items() <= doc.items())
        added = datetime.now(UTC).isoformat()
        new = {"_id": _PREFIX + secrets.token_hex(4), "type": "alert", "added": added}
        doc = next(same, new) | wanted | details
        self._pass_over_the_past()
        self._ledger.save(doc)
        return Alert.of(doc)

    def _pass_over_the_past(self) -> None:
        """The sender watches only what somebody wants, so it would take earlier events for news."""
        now = datetime.now(UTC)
        with Archive(self._settings) as archive:
            for payload in events.payloads_with_news(archive, now):
                if not self._ledger.subscriptions(payload):
                    for event in events.news(archive.history(payload), now, LOST_AFTER):
                        if not self._ledger.knows(event, LOST_AFTER):
                            self._ledger.record(event, None)

    def _subscriptions(self) -> list[Json]:
        try:
            self._ledger.refresh()
        except CouchError as error:
            if error.status not in {401, 403}:
                raise
            raise SkyloftError("only an admin may see or change alerts") from None
        return self._ledger.subscriptions()

    def _find(self, which: str) -> list[Json]:
        which = which.strip()
        docs = self._subscriptions()
        found = [d for d in docs if d["_id"] == _PREFIX + which.lower() or d.get("url") == which]
        if not found:
            raise SkyloftError("there is no such alert; see `skyloft alert list`")
        return found

    def _try(self, doc: Json) -> str | None:
        try:
            if "url" in doc:
                text = f"Alerts for {doc['payload'] or 'every payload'} will arrive here."
                address.send(doc["url"], "skyloft: a test", text)
            else:
                with ChannelStore(self._settings) as store:
                    store.notify(doc["token"])
        except SkyloftError as error:
            return str(error)
        return None

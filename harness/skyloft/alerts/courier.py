"""Carrying events to addresses, by way of the channel store.

The courier is a device. A channel holds only its latest notification, and a burst must not push out
a lift-off that is still waiting, so there is a channel for each pair of an alert and an event.
It is removed, with its notification, once the address has taken the message.
"""

import logging
import queue
import threading
import time
from collections.abc import Callable
from functools import partial

from skyloft.alerts import address
from skyloft.channels.records import Channel, ChannelError, StaleVersion
from skyloft.channels.store import ChannelStore
from skyloft.couch import Database, Json
from skyloft.errors import SkyloftError
from skyloft.settings import Settings

log = logging.getLogger(__name__)
# It is no UUID, so nothing can claim it over a WebSocket.
UAID = "skyloft-alerts"
GIVE_UP_SECONDS = 2 * 86_400
LONGEST_PAUSE_SECONDS = 15


class Courier:
    """Each alert has a thread of its own, so one that is down holds up no other."""

    def __init__(self, settings: Settings, stop: threading.Event) -> None:
        self._store = ChannelStore(settings)
        self._ledger = Database(settings.couch(), settings.alerts_db)
        self._link = settings.gateway_url
        self._stop = stop
        self._queues: dict[str, queue.SimpleQueue[str]] = {}
        self._taken: set[str] = set()

    def post(self, event: Json, alerts: list[Json]) -> None:
        """Make an event pending for these alerts. Its time is the version, to keep the order."""
        channels = self._store.register_many((f"{a['_id']}/{event['_id']}", UAID) for a in alerts)
        tokens = [channel.token for channel in channels if isinstance(channel, Channel)]
        for result in channels + self._store.notify_many((t, event["time"]) for t in tokens):
            if isinstance(result, ChannelError) and not isinstance(result, StaleVersion):
                raise result

    def collect(self) -> None:
        """Set out with whatever is pending."""
        for ack in sorted(self._store.pending(UAID), key=lambda ack: ack.version):
            if ack.chid not in self._taken:
                self._taken.add(ack.chid)
                alert = ack.chid.partition("/")[0]
                if alert not in self._queues:
                    waiting = self._queues[alert] = queue.SimpleQueue()
                    threading.Thread(target=self._work, args=(waiting,), daemon=True).start()
                self._queues[alert].put(ack.chid)

    def _work(self, waiting: "queue.SimpleQueue[str]") -> None:
        for chid in iter(waiting.get, None):
            name = chid.partition("/")[0].replace(":", " ")
            self._persist(partial(self._deliver, chid, name), name)
            self._persist(partial(self._store.remove, UAID, chid), name)

    def _persist(self, step: Callable[[], object], name: str) -> None:
        pause, trouble = 0.5, ""
        while not self._stop.is_set():
            try:
                step()
                return
            except SkyloftError as error:
                if str(error) != trouble:
                    log.warning("%s: %s; trying again", name, trouble := str(error))
            self._stop.wait(pause := min(pause * 2, LONGEST_PAUSE_SECONDS))

    def _deliver(self, chid: str, name: str) -> None:
        """Both documents are read at each try, so that removing an alert ends the trying."""
        alert_id, _, event_id = chid.partition("/")
        docs = self._ledger.fetch([alert_id, event_id])
        alert, event = docs.get(alert_id), docs.get(event_id)
        if not alert or not event or "title" not in event:
            return
        if time.time() - event["time"] / 1000 > GIVE_UP_SECONDS:
            log.warning("%s: gave up on %r", name, event["title"])
            return
        link = alert.get("link") or self._link
        lines = [event["text"], *([link.rstrip("/") + event["page"]] if link else [])]
        address.send(alert["url"], event["title"], "\n".join(lines))
        log.info("%s: sent %r", name, event["title"])

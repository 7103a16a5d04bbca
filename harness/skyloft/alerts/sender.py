"""The alert sender: it watches flights, records each event, and raises it on channels.

An event is recorded, then put on its subscribers' channels, then marked as raised. After a crash
the steps that may be missing are done again, so it can be told twice but never not told.
"""

import logging
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

from skyloft.alerts import address, events, wording
from skyloft.alerts.courier import Courier
from skyloft.alerts.ledger import Ledger
from skyloft.archive.notes import Notes
from skyloft.channels.records import UnknownToken
from skyloft.channels.store import ChannelStore
from skyloft.couch import Json
from skyloft.errors import SkyloftError, Unavailable
from skyloft.flights.archive import Archive
from skyloft.flights.live import Live
from skyloft.flights.records import LOST_AFTER
from skyloft.retry import forever
from skyloft.settings import Settings
from skyloft.times import to_datetime, to_milliseconds

log = logging.getLogger(__name__)
_POLL_SECONDS = 1
# Changes gather for this long, so that a busy gateway is not asked about each one.
_PAUSE_SECONDS, _RESET_PAUSE_SECONDS = 0.2, 0.7
# A listener that is catching up sends sentences that are already old. That is no lost signal.
_CATCHING_UP_SECONDS = 30
# A file's batches are stored side by side, so the start of a flight can arrive just after its end.
_STRAGGLER_SECONDS = 2


class Sender:
    """A payload is lost after `silence` seconds. While nobody wants alerts, nothing is watched."""

    def __init__(self, settings: Settings, silence: float = LOST_AFTER) -> None:
        self.stop = threading.Event()
        self._silence = silence
        self._archive = Archive(settings)
        self._store = ChannelStore(settings)
        self._ledger = Ledger(settings)
        self._courier = Courier(settings, self.stop)
        self._live: Live | None = None
        #: The payloads that may have news, and when something of each last arrived.
        self._arrived: dict[str, float] = {}
        self._guessed: set[str] = set()
        #: For each payload with an event that waits for earlier ones, when the wait began.
        self._held: dict[str, float] = {}
        self._collected = False

    def run(self) -> None:
        """Until `stop` is set."""
        forever(self._step, self.stop)

    def _step(self) -> None:
        try:
            if self._ledger.refresh(0 if self._ledger.subscriptions() else _POLL_SECONDS):
                self._collected = False
                self._load_services()
            if not self._live:
                self._erase_purged()
            self._raise()
            if self._ledger.subscriptions():
                self._watch()
            else:
                self._live = None
        except SkyloftError:
            self._live = None  # What changed may not have been looked at.
            raise

    def _load_services(self) -> None:
        """apprise takes a second over this, which the first alert should not wait for."""
        for doc in self._ledger.subscriptions():
            if "url" in doc:
                with suppress(SkyloftError):
                    address.service_of(doc["url"])

    def _watch(self) -> None:
        self._live = self._live or Live(self._archive)
        change = self._live.poll(_POLL_SECONDS)
        if change.error:
            raise Unavailable(change.error)
        if change.reset or any(doc.get("kind") == "purge" for doc in change.documents):
            self._erase_purged()
        now = datetime.now(UTC)
        arrivals = [p for p, last in change.times.items() if now - to_datetime(last) <= events.NEWS]
        if change.reset:
            arrivals = events.payloads_with_news(self._archive, now)
        self._arrived |= dict.fromkeys(arrivals, time.monotonic())
        if change.reset or change.payloads:
            self._guessed.clear()
        for payload, arrived in list(self._arrived.items()):
            quiet = time.monotonic() - arrived
            if quiet > 2 * events.NEWS.total_seconds():
                del self._arrived[payload]
            elif self._ledger.subscriptions(payload):
                self._look_at(self._live, payload, now, quiet)
        self._raise()
        self.stop.wait(_RESET_PAUSE_SECONDS if change.reset else _PAUSE_SECONDS)

    def _look_at(self, live: Live, payload: str, now: datetime, quiet: float) -> None:
        history = live.history(payload)
        catching_up = quiet < min(self._silence, _CATCHING_UP_SECONDS)
        for event in events.news(history, now, self._silence):
            if self._is_dealt_with(event) or (event.kind is events.Kind.LOST and catching_up):
                continue
            if events.has_guessed_date(self._archive.database, history, event):
                self._guessed.add(event.id)
            elif self._is_history(event, now):
                self._ledger.record(event, None)
            elif self._waits_for_stragglers(event):
                return
            else:
                self._ledger.record(event, wording.describe(event, history))
        self._held.pop(payload, None)

    def _waits_for_stragglers(self, event: events.Event) -> bool:
        if all(self._ledger.knows(each, self._silence) for each in event.earlier_stages()):
            return False
        began = self._held.setdefault(event.flight.payload, time.monotonic())
        return time.monotonic() - began < _STRAGGLER_SECONDS

    def _is_history(self, event: events.Event, now: datetime) -> bool:
        """While a purge is under way, what is left of a flight can look like new events."""
        return self._ledger.is_past(event, now) or events.is_purged(
            Notes.load(self._archive.database), event.flight.payload, to_milliseconds(event.time)
        )

    def _erase_purged(self) -> None:
        """An alert's text holds positions. Without it, one that is still waiting is dropped."""
        if worded := self._ledger.worded():
            notes = Notes.load(self._archive.database)
            for doc in worded:
                if events.is_purged(notes, doc["payload"], doc.get("recorded", 0)):
                    self._ledger.erase_words(doc)

    def _is_dealt_with(self, event: events.Event) -> bool:
        return event.id in self._guessed or self._ledger.knows(event, self._silence)

    def _raise(self) -> None:
        for event in self._ledger.unraised():
            log.info("%s", event["title"])
            alerts = self._ledger.subscriptions(event["payload"])
            # An address that is covered twice is told once.
            self._courier.post(event, list({a["url"]: a for a in alerts if "url" in a}.values()))
            self._notify_devices([alert for alert in alerts if "token" in alert])
            self._ledger.save(event | {"raised": True})
            self._collected = False
        if not self._collected:
            self._courier.collect()
            self._collected = True

    def _notify_devices(self, alerts: list[Json]) -> None:
        """An alert goes when its channel has gone."""
        tokens = list({alert["token"] for alert in alerts})
        results = dict(zip(tokens, self._store.notify_many((t, None) for t in tokens), strict=True))
        for alert in alerts:
            if isinstance(results[alert["token"]], UnknownToken):
                self._ledger.save({"_id": alert["_id"], "_rev": alert["_rev"], "_deleted": True})

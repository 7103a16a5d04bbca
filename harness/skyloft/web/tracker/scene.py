"""What every viewer sees: the payloads and chase cars of the present."""

import binascii
from datetime import UTC, datetime, timedelta

from skyloft.archive.notes import Notes
from skyloft.couch import Database, Json
from skyloft.flights import views
from skyloft.flights.history import History
from skyloft.flights.listeners import chase_cars
from skyloft.flights.live import Change, Live
from skyloft.flights.records import Phase
from skyloft.receivers.record import raw_sentence
from skyloft.times import to_milliseconds
from skyloft.web.tracker import sketch
from skyloft.web.tracker.cards import AHEAD, IN_THE_AIR, Subject, card, is_current

MOST_PAYLOADS = 100
# A chase car that has said nothing for this long has gone home.
_CAR_SILENCE = timedelta(hours=1)


class Scene:
    """`note` is called on the event loop, and `build` on one worker at a time."""

    def __init__(self, database: Database, live: Live) -> None:
        self._database, self._live = database, live
        self._cards: dict[str, tuple[History, Json]] = {}
        self._heard: dict[str, int] = {}
        self._cars: list[Json] = []
        self._changes: list[Change] = []
        self._started = False

    def note(self, change: Change) -> None:
        self._changes.append(change)

    def draft(self) -> Json | None:
        """If the latest payload is slow to read, its name alone lets pages ask for a sketch."""
        for name in self._latest_first(datetime.now(UTC))[:1]:
            hidden = Notes.load(self._database).hidden(name)
            shown = not any(since <= self._heard[name] <= until for since, until in hidden)
            if shown and sketch.is_due(self._database, self._live, name):
                return {"payloads": {}, "first": name, "cars": [], "sample": None}
        return None

    def build(self) -> Json:
        now = datetime.now(UTC)
        names, oldest = self._latest_first(now), to_milliseconds(now - IN_THE_AIR)
        recent = [name for name in names if self._heard[name] > oldest][:MOST_PAYLOADS]
        self._cards = {name: self._cards[name] for name in recent if name in self._cards}
        cards = [each for name in recent if (each := self._card(name)) and is_current(each)]
        cards.sort(key=_interest, reverse=True)
        first = cards[0]["payload"] if cards else next(filter(self._card, names), None)
        since = to_milliseconds(now - _CAR_SILENCE)
        return {
            "payloads": {each["payload"]: each for each in cards},
            "first": first,
            "cars": [car for car in self._cars if car["time"] > since],
            "sample": None if first else sample(now),
        }

    def _latest_first(self, now: datetime) -> list[str]:
        """What is dated in the future is a mistake, and outranks nothing."""
        self._catch_up(now)
        horizon = to_milliseconds(now + AHEAD)
        return sorted(self._heard, key=lambda n: (self._heard[n] > horizon, -self._heard[n]))

    def _catch_up(self, now: datetime) -> None:
        changes = self._changes[:]
        if afresh := not self._started or any(change.reset for change in changes):
            self._heard = views.last_heard(self._database)
        for change in changes:
            for name in change.payloads:
                # With no time it was a note, which may have brought anything back.
                time = change.times.get(name, to_milliseconds(now))
                self._heard[name] = max(time, self._heard.get(name, time))
        if afresh or any(change.documents for change in changes):
            since, until = to_milliseconds(now - _CAR_SILENCE), to_milliseconds(now + AHEAD)
            self._cars = chase_cars(self._database, since, until)
        self._started = True
        del self._changes[: len(changes)]

    def _card(self, name: str) -> Json | None:
        history = self._live.history(name)
        if not history.transmissions:
            return None
        if name not in self._cards or self._cards[name][0] is not history:
            self._cards[name] = history, card(Subject.of(history))
        self._heard[name] = self._cards[name][1]["heard"]
        return self._cards[name][1]


def _interest(card: Json) -> tuple[bool, bool, bool, int]:
    return card["phase"] is Phase.DESCENDING, card["flying"], bool(card["last"]), card["heard"]


def sample(now: datetime) -> Json:
    """A message to try. It carries its date, so it is never in the future whenever it is sent."""
    body = f"TEST,1,{now:%H:%M}:00,52.2,0.1,150"
    return {
        "type": "RECEIVED_TELEM",
        "callsign": "ME",
        "time_created": f"{now:%Y-%m-%dT%H:%M:00Z}",
        "data": {"_raw": raw_sentence(f"$${body}*{binascii.crc_hqx(body.encode(), 0xFFFF):04X}")},
    }

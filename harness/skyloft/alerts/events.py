"""Which of the flight model's events are news. It is the model that finds them."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum

from skyloft.archive.notes import Notes
from skyloft.couch import Database, Json
from skyloft.flights.archive import Archive
from skyloft.flights.history import History
from skyloft.flights.records import Flight, Phase, Place
from skyloft.times import to_milliseconds

#: About the length of a flight. What is further from now than this is history.
NEWS = timedelta(hours=3)


class Kind(StrEnum):
    LIFT_OFF = "lift-off"
    BURST = "burst"
    LANDING = "landing"
    LOST = "lost"


STAGES = (Kind.LIFT_OFF, Kind.BURST, Kind.LANDING)


@dataclass(frozen=True)
class Event:
    kind: Kind
    flight: Flight
    place: Place
    #: False if nobody heard it happen, and `place` is where the payload was heard afterwards.
    heard: bool = True

    @property
    def time(self) -> datetime:
        return self.flight.until if self.kind is Kind.LOST else self.place.time

    @property
    def id(self) -> str:
        name = f"{self.kind} {self.time} {self.flight.payload}"
        return f"event:{hashlib.sha256(name.encode()).hexdigest()[:20]}"

    def is_told_by(self, doc: Json, silence: float) -> bool:
        """Later sentences can move an event a little, so its time does not identify it.

        A flight has one of each kind, but it can be lost again if it was heard in between.
        """
        since, until = to_milliseconds(self.flight.since), to_milliseconds(self.flight.until)
        if self.kind is Kind.LOST:
            since = max(since, until - round(silence * 1000))
        same = (doc["payload"], doc["kind"]) == (self.flight.payload, self.kind)
        return same and since <= doc["time"] <= until

    def is_overtaken_by(self, doc: Json, now: datetime) -> bool:
        """A lost signal is no stage: a burst or landing that comes to light after it is news."""
        if doc["payload"] != self.flight.payload:
            return False
        if doc["time"] > to_milliseconds(self.flight.until):
            return bool(doc["time"] <= to_milliseconds(now))  # Else a wrong clock made it.
        later = STAGES[STAGES.index(self.kind) + 1 :] if self.kind in STAGES else ()
        return doc["kind"] in later and doc["time"] >= to_milliseconds(self.flight.since)

    def earlier_stages(self) -> list["Event"]:
        """Only their kind and flight mean anything."""
        kinds = STAGES[: STAGES.index(self.kind)] if self.kind in STAGES else ()
        return [replace(self, kind=kind) for kind in kinds]


def is_news(time: datetime, now: datetime) -> bool:
    return abs(now - time) <= NEWS


def payloads_with_news(archive: Archive, now: datetime) -> list[str]:
    return [name for name, time in archive.last_heard().items() if now - time <= NEWS]


def news(history: History, now: datetime, silence: float) -> list[Event]:
    """A payload's recent events, in the order in which they happened."""
    events = (event for flight in history.flights for event in _of(flight, now, silence))
    return [event for event in events if is_news(event.time, now)]


def is_purged(notes: Notes, payload: str, time: float) -> bool:
    """Whether the payload was purged after this time, in milliseconds."""
    return any(time <= note["time"] for note in notes.about(payload, "purge"))


def has_guessed_date(database: Database, history: History, event: Event) -> bool:
    """An old log with no dates is put on the day that its file was saved, which may be today."""
    heard = history.transmissions[history.span(None, event.time).stop - 1]
    docs = database.fetch(row.id for row in heard.rows)
    entries = [entry for doc in docs.values() for entry in doc.get("receivers", {}).values()]
    return bool(entries) and all(e.get("time_assumed", 0) == e.get("time_created") for e in entries)


def _of(flight: Flight, now: datetime, silence: float) -> Iterator[Event]:
    for kind, place, phases in (
        (Kind.LIFT_OFF, flight.launch, (Phase.ASCENDING, Phase.FLOATING)),
        (Kind.BURST, flight.burst, (Phase.DESCENDING,)),
        (Kind.LANDING, flight.landing, (Phase.LANDED,)),
        (Kind.LOST, flight.lost(now, silence), ()),
    ):
        if place or flight.phase in phases:
            yield Event(kind, flight, place or flight.last, heard=place is not None)

"""The flight that a viewer has chosen, in full. Times are Unix milliseconds."""

from typing import Any

import numpy as np

from skyloft.archive.configurations import Configurations
from skyloft.couch import Database, Json
from skyloft.flights.audience import of_flight, of_span
from skyloft.flights.history import History
from skyloft.flights.model import REASONS
from skyloft.flights.records import NoFlight
from skyloft.times import to_datetime
from skyloft.web.tracker.cards import Subject, card, is_current, listing
from skyloft.web.tracker.thinning import thin

_RUNS = 768
_SENTENCES = 25
_MOST_LISTED = 200


def flight(database: Database, history: History, which: str | None) -> Json:
    try:
        subject = Subject.of(history, which)
    except NoFlight as why:
        return {"payload": history.payload, "missing": str(why)}
    brief = card(subject)
    return brief | {
        "current": is_current(brief) and subject.span == Subject.of(history).span,
        "track": subject.rows(_RUNS),
        "flights": [listing(each) for each in history.flights[::-1][:_MOST_LISTED]],
        **_heard(database, subject),
    }


def outline(sketch: History, which: str | None) -> Json | None:
    """Enough of `flight` for the map. Its figures would be rough, so the page shows none."""
    try:
        subject = Subject.of(sketch, which)
    except NoFlight:
        return None
    lists: Json = {name: [] for name in ("flights", "listeners", "sensors", "sentences")}
    return (
        card(subject) | lists | {"track": subject.rows(_RUNS), "sketch": True, "prediction": None}
    )


def moment(database: Database, history: History, at: int) -> Json:
    """What differs from `flight` at a time within it, going by nothing later."""
    subject = Subject.of(history.until(to_datetime(at)))
    return card(subject) | _heard(database, subject)


def field(database: Database, history: History, which: str | None, name: str | None) -> Json:
    """One sensor's readings, with or without a fix. With no name, the first sensor's."""
    try:
        subject = Subject.of(history, which)
    except NoFlight:
        return {"payload": history.payload, "name": name, "unit": "", "points": []}
    units = {each["name"]: each["unit"] for each in _sensors(database, subject) if each["numeric"]}
    name = name or next(iter(units), "")
    points = [
        [each.time, value]
        for each in history.transmissions[subject.span]
        if _is_number(value := each.fields.get(name))
    ]
    chosen = thin(_RUNS, np.array([value for _, value in points], float))
    return {
        "payload": history.payload,
        "name": name,
        "unit": units.get(name, ""),
        "points": [points[n] for n in chosen],
    }


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _heard(database: Database, subject: Subject) -> Json:
    return {
        "listeners": _listeners(database, subject),
        "sensors": _sensors(database, subject),
        "sentences": _sentences(subject),
    }


def _listeners(database: Database, subject: Subject) -> list[Json]:
    history, flight = subject.history, subject.flight
    facts = ("callsign", "receptions", "snr", "rssi", "range", "latitude", "longitude", "chase")
    found = of_flight(database, history, flight) if flight else of_span(history, subject.span)
    return [{fact: getattr(each, fact) for fact in facts} for each in found[:_MOST_LISTED]]


def _sensors(database: Database, subject: Subject) -> list[Json]:
    """Each field's latest value, however few sentences carry it."""
    heard = subject.history.transmissions[subject.span]
    latest: Json = {}
    for each in heard:
        latest.update(each.fields)
    units = Configurations(database).units(subject.history.payload, heard[-1].time)
    others = sorted(latest.keys() - units, key=lambda name: (name == "sentence_id", name))
    names = [name for name in [*units, *others] if name in latest and not name.startswith("_")]
    return [
        {
            "name": name,
            "unit": units.get(name, ""),
            "value": latest[name],
            "numeric": any(_is_number(each.fields.get(name)) for each in reversed(heard)),
        }
        for name in names[:_MOST_LISTED]
    ]


def _sentences(subject: Subject) -> list[Json]:
    history = subject.history
    return [
        {
            "id": (each := history.transmissions[n]).id,
            "time": each.time,
            "text": each.text.strip(),
            "receivers": each.receivers[:20],
            "leftOut": REASONS[history.left_out[n]],
        }
        for n in range(subject.span.start, subject.span.stop)[::-1][:_SENTENCES]
    ]

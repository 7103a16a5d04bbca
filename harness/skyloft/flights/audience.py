"""Each listener's part in one flight: how much it heard, how well, and from how far."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from skyloft.archive.queries import POSITIONS, counts, latest, stretch
from skyloft.couch import Database, Json
from skyloft.flights import physics
from skyloft.flights.history import History
from skyloft.flights.listeners import has_fix
from skyloft.flights.model.fixes import nearest
from skyloft.flights.physics import Floats
from skyloft.flights.records import Flight, FlightListener, Signal
from skyloft.policy import fold
from skyloft.times import to_datetime, to_milliseconds

# In milliseconds: a chase car's position is taken as its place for this long before and after.
CAR_STAYS = 30 * 60_000
# In metres: a chase car that heard nothing had a part in a flight if it came this near its end.
CHASING = 300_000


class _Whereabouts(NamedTuple):
    """A listener's positions in time order, as rows of time, latitude, longitude and chase."""

    spelling: str
    rows: Floats


@dataclass
class _Heard:
    """What one listener heard, as indexes of transmissions, and the rows of its whereabouts."""

    spellings: set[str] = field(default_factory=set)
    indexes: list[int] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    places: Floats | None = None


def of_flight(database: Database, history: History, flight: Flight) -> list[FlightListener]:
    """The listeners that heard most come first. Chase cars that were about come last."""
    heard = _heard(history, history.span(flight.since, flight.until))
    for key, (spelling, rows) in _whereabouts(database, flight).items():
        if key in heard or _chased(rows, flight):
            heard[key].spellings.add(spelling)
            heard[key].places = rows
    return _listed(history, heard, to_milliseconds(flight.until))


def of_span(history: History, span: slice) -> list[FlightListener]:
    """Counts and signals alone, for transmissions that belong to no flight."""
    return _listed(history, _heard(history, span), 0)


def _heard(history: History, span: slice) -> dict[str, _Heard]:
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    heard: dict[str, _Heard] = defaultdict(_Heard)
    for index, each in enumerate(history.transmissions[span], span.start or 0):
        groups[each.receivers].append(index)
        if each.signals:
            for callsign, signal in each.signals.items():
                heard[fold(callsign)].signals.append(signal)
    for receivers, indexes in groups.items():
        for callsign in receivers:
            heard[fold(callsign)].spellings.add(callsign)
            heard[fold(callsign)].indexes.extend(indexes)
    return heard


def _listed(history: History, heard: dict[str, _Heard], end: int) -> list[FlightListener]:
    found = (_listener(history, each, end) for each in heard.values())
    return sorted(found, key=lambda listener: (-listener.receptions, listener.callsign))


def _whereabouts(database: Database, flight: Flight) -> dict[str, _Whereabouts]:
    """Positions during the flight, with the last before it and the first after it."""
    since, until = to_milliseconds(flight.since), to_milliseconds(flight.until)
    ranges: list[Json] = [
        query | {"reduce": False}
        for name in counts(database, POSITIONS)
        for query in (
            latest(stretch(name, until=since - 1)),
            stretch(name, since, until),
            stretch(name, until + 1) | {"limit": 1},
        )
    ]
    rows: dict[str, list[Json]] = defaultdict(list)
    for row in (row for page in database.pages(POSITIONS, ranges) for row in page):
        if has_fix(row):
            rows[fold(row["key"][0])].append(row)
    return {
        key: _Whereabouts(
            min(row["key"][0] for row in own),
            np.array(sorted((row["key"][1], *row["value"]) for row in own), float).T,
        )
        for key, own in rows.items()
    }


def _chased(rows: Floats, flight: Flight) -> bool:
    time, latitude, longitude, chase = rows
    about = (time > to_milliseconds(flight.since) - CAR_STAYS) & (chase > 0)
    about &= time < to_milliseconds(flight.until) + CAR_STAYS
    last = physics.on_globe(np.array([flight.last.latitude]), np.array([flight.last.longitude]))
    return bool(
        (about & (physics.length(physics.on_globe(latitude, longitude) - last) < CHASING)).any()
    )


def _listener(history: History, heard: _Heard, end: int) -> FlightListener:
    snrs, rssis, frequencies = (
        [value for signal in heard.signals if (value := signal[n]) is not None] for n in range(3)
    )
    return FlightListener(
        min(heard.spellings),
        len(heard.indexes),
        to_datetime(int(history.time[max(heard.indexes)])) if heard.indexes else None,
        max(snrs, default=None),
        max(rssis, default=None),
        frequencies[-1] if frequencies else None,
        None if heard.places is None else _range(history, heard.indexes, heard.places),
        *_place(heard.places, end),
    )


def _place(rows: Floats | None, end: int) -> tuple[float | None, float | None, bool]:
    """Where a listener was when the flight ended. Where a car went much later says nothing."""
    if rows is not None:
        time, latitude, longitude, chase = rows
        index = max(int(time.searchsorted(end, "right")) - 1, 0)
        if not chase[index] or time[index] < end + CAR_STAYS:
            return float(latitude[index]), float(longitude[index]), bool(chase[index])
    return None, None, False


def _range(history: History, heard: list[int], rows: Floats) -> float | None:
    """The longest straight line from the listener, as it then stood, to a fix that it heard."""
    time, latitude, longitude, chase = rows
    index = np.array(heard, int)
    index = index[history.kept[index]]
    then = history.time[index].astype(float)
    near = nearest(time, then)
    at = np.where(chase[near] > 0, near, np.maximum(time.searchsorted(then, "right") - 1, 0))
    known = (chase[at] == 0) | (abs(time[at] - then) < CAR_STAYS)
    if not known.any():
        return None
    balloon = physics.on_globe(history.latitude[index], history.longitude[index])
    balloon *= 1 + np.nan_to_num(history.altitude[index]) / physics.EARTH_RADIUS
    ranges = physics.length(balloon - physics.on_globe(latitude, longitude)[:, at])
    return round(float(ranges[known].max()))

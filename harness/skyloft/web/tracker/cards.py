"""A flight in brief, as the map and the list draw it. Times are Unix milliseconds."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

import numpy as np

from skyloft.couch import Json
from skyloft.flights import addresses
from skyloft.flights.history import History
from skyloft.flights.records import Flight, NoFlight, NoPrediction, Phase, Place, Prediction
from skyloft.times import BadTime, moment, to_datetime, to_milliseconds
from skyloft.web.tracker.thinning import thin

# How long a silent payload counts as being of the present. A solar one is silent every night.
IN_THE_AIR = timedelta(hours=24)
ON_THE_GROUND = timedelta(hours=3)
# Senders' clocks may be this fast.
AHEAD = timedelta(minutes=10)
_PATH_RUNS = 64

Row = list[float | None]


@dataclass(frozen=True)
class Subject:
    """A flight's part of a history. With no flight, it is what has been heard since with no fix."""

    history: History
    flight: Flight | None
    span: slice

    @classmethod
    def of(cls, history: History, which: str | None = None) -> Self:
        """The latest, unless `which` names another. Raises `NoFlight`."""
        if not history.transmissions:
            raise NoFlight(f"nothing has been heard from {history.payload}, or it is all hidden")
        if which:
            flight = _find(history, which)
            return cls(history, flight, history.span(flight.since, flight.until))
        if not history.flights:
            return cls(history, None, slice(0, len(history.transmissions)))
        horizon = datetime.now(UTC) + AHEAD
        begun = [flight for flight in history.flights if flight.start < horizon]
        flight = (begun or history.flights)[-1]
        span = history.span(flight.since, flight.until)
        after = slice(span.stop, len(history.transmissions))
        if after.start < after.stop and np.isnan(history.latitude[after]).all():
            return cls(history, None, after)
        return cls(history, flight, span)

    def rows(self, runs: int) -> list[Row]:
        """The track, thinned: time, latitude, longitude, altitude and ascent rate."""
        history = self.history
        kept = self.span.start + np.flatnonzero(history.kept[self.span])
        chosen = kept[thin(runs, history.altitude[kept])]
        columns = [history.time[chosen].tolist()]
        for values, decimals in [
            (history.latitude, 5),
            (history.longitude, 5),
            (history.altitude, 0),
            (history.ascent_rate, 1),
        ]:
            columns.append([None if v != v else v for v in values[chosen].round(decimals).tolist()])
        return list(map(list, zip(*columns, strict=True)))


def _find(history: History, which: str) -> Flight:
    """The time of a sentence from a bench test stands for the flight that followed it."""
    try:
        return addresses.find(history.flights, which)
    except NoFlight:
        with suppress(BadTime):
            time = moment(which)
            if to_milliseconds(time) in history.time and (
                found := addresses.at(history.flights, time)
            ):
                return found
        raise


def card(subject: Subject) -> Json:
    history, flight = subject.history, subject.flight
    # A sentence that is dated in the future says nothing of when the payload was last heard.
    stop = min(subject.span.stop, history.span(None, datetime.now(UTC) + AHEAD).stop)
    first = history.transmissions[subject.span.start]
    last = history.transmissions[max(subject.span.start, stop - 1)]
    return {
        "payload": history.payload,
        "since": first.time,
        "heard": last.time,
        "noFix": last.latitude is None,
        "flying": bool(flight and flight.phase.aloft),
        "path": [row[:3] for row in subject.rows(_PATH_RUNS)],
        **_figures(flight),
        **_outlook(subject),
    }


def is_current(card: Json) -> bool:
    silence = datetime.now(UTC) - to_datetime(card["heard"])
    return -AHEAD < silence < (IN_THE_AIR if card["flying"] else ON_THE_GROUND)


def listing(flight: Flight) -> Json:
    return {
        "payload": flight.payload,
        "address": flight.address,
        "name": flight.name,
        "phase": flight.phase,
        "start": to_milliseconds(flight.start),
        "end": to_milliseconds(flight.end),
        "highest": flight.highest,
    }


def _figures(flight: Flight | None) -> Json:
    if not flight:
        return dict.fromkeys(["address", "name", "phase", "last", "launch", "burst", "landing"])
    return listing(flight) | {
        "rate": flight.ascent_rate,
        "speed": flight.speed,
        "heading": flight.heading,
        "distance": flight.distance,
        **{name: _place(getattr(flight, name)) for name in ("last", "launch", "burst", "landing")},
    }


def _outlook(subject: Subject) -> Json:
    if not subject.flight or subject.flight.phase is Phase.LANDED:
        return {"prediction": None, "why": None}
    try:
        landing = subject.history.predict(subject.flight)
    except NoPrediction as why:
        return {"prediction": None, "why": str(why)}
    prediction = {
        **(_place(landing) or {}),
        "radius": landing.radius,
        "path": [
            [to_milliseconds(step.time), round(step.latitude, 4), round(step.longitude, 4)]
            for step in landing.path
        ],
        "burst": _place(landing.burst),
        "ifBurstNow": _place(landing.if_burst_now),
    }
    return {"prediction": prediction, "why": None}


def _place(place: Place | Prediction | None) -> Json | None:
    if not place:
        return None
    return {
        "time": to_milliseconds(place.time),
        "latitude": place.latitude,
        "longitude": place.longitude,
        "altitude": place.altitude,
    }

"""A simulated launch day, and the messages that its listeners would send."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from skyloft.couch import Json
from skyloft.flights import physics
from skyloft.flights.simulation import Simulation, simulate
from skyloft.receivers.record import raw_sentence
from skyloft.times import to_datetime, to_milliseconds

FALLING, RISING = "SKYLARK", "KESTREL"
FIELDS = "temperature:°C,battery:V"
CHASE = "CHASE-1"
_INTERVAL = 10
_CAR_SPEED = 15


class Station(NamedTuple):
    latitude: float
    longitude: float
    #: The altitude above which a balloon clears its horizon.
    horizon: float
    radio: str


STATIONS = {
    "SCHOOL": Station(52.24, -0.5, -100, "LoRa gateway"),
    "HILLTOP": Station(52.02, 0.75, 1_500, "FT-817"),
    "COAST": Station(52.9, 1.3, 7_000, "Airspy Mini"),
}


def messages(now: datetime) -> list[Json]:
    """In order of `time_created`. At `now` one balloon is falling, and another is rising."""
    falling = _flight(3, 51.85, -0.1, now - timedelta(minutes=7))
    rising = _flight(8, 52.72, -0.75, now + timedelta(minutes=45))
    last_week = _flight(5, 51.85, -0.1, now - timedelta(days=7), interval=30)
    everything = [
        *_stations(to_datetime(last_week.time[0])),
        *_receptions(FALLING, last_week),
        *_receptions(FALLING, falling, CHASE),
        *_receptions(RISING, rising),
        *_drive(falling),
    ]
    return sorted(everything, key=lambda message: message["time_created"])


def _flight(
    seed: int, latitude: float, longitude: float, burst: datetime, interval: int = _INTERVAL
) -> Simulation:
    flight = simulate(
        seed,
        start=burst,
        latitude=latitude,
        longitude=longitude,
        burst_altitude=30_000 + 200 * seed,
        ascent_rate=5.2,
        descent_rate=5.5,
        jet=28,
        interval=interval,
    )
    return flight.shifted(round((burst - flight.burst.time).total_seconds()) * 1000)


def _stations(time: datetime) -> Iterator[Json]:
    for callsign, station in STATIONS.items():
        sender = {"callsign": callsign, "time_created": time}
        place = {"latitude": station.latitude, "longitude": station.longitude}
        yield {"type": "LISTENER_INFO", **sender, "data": {"radio": station.radio}}
        yield {"type": "LISTENER_TELEM", **sender, "data": place}


def _receptions(payload: str, flight: Simulation, *always: str) -> Iterator[Json]:
    rng = random.Random(payload)
    for altitude, (time, text) in zip(flight.altitude, flight.sentences(payload), strict=True):
        above = [name for name, station in STATIONS.items() if altitude >= station.horizon]
        for callsign in [above[0], *always, *(name for name in above[1:] if rng.random() < 0.8)]:
            yield {
                "type": "RECEIVED_TELEM",
                "callsign": callsign,
                "time_created": time,
                "data": {"_raw": raw_sentence(text)},
                "metadata": {"snr": round(rng.gauss(11, 2), 1), "frequency": 434_075_000},
            }


def _drive(flight: Simulation) -> Iterator[Json]:
    """From the launch towards the landing, arriving a little after the payload."""
    launch, landing = flight.launch, flight.landing
    ends = np.array([[launch.latitude, landing.latitude], [launch.longitude, landing.longitude]])
    arrival = to_milliseconds(landing.time) + 900_000
    departure = arrival - 1000 * abs(physics.steps(*ends)[0]) / _CAR_SPEED
    for time in flight.time[::3].tolist():
        share = float(np.interp(time, [departure, arrival], [0.04, 0.995]))
        latitude, longitude = (ends[:, 0] + (ends[:, 1] - ends[:, 0]) * share).round(5).tolist()
        place = {"latitude": latitude, "longitude": longitude, "chase": True}
        sender = {"callsign": CHASE, "time_created": to_datetime(time)}
        yield {"type": "LISTENER_TELEM", **sender, "data": place}

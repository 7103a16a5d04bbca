"""Invented flights whose truth is known, for tests, benchmarks and the demo.

The weather is not what the predictor assumes: the winds change between the ascent and the descent,
the air is not the standard atmosphere, the drag wanders, and the ground is at another height.
"""

import binascii
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np

from skyloft.flights import physics
from skyloft.flights.physics import Floats, Indexes, Vectors
from skyloft.flights.records import Place
from skyloft.times import to_datetime, to_milliseconds

_START = datetime(2026, 6, 6, 9, tzinfo=UTC)
_LEVELS = np.arange(-1_000.0, 50_001, 100)


@dataclass(frozen=True)
class Simulation:
    """What the payload sent, with `time` in Unix milliseconds, and what truly happened."""

    time: Indexes
    latitude: Floats
    longitude: Floats
    altitude: Floats
    launch: Place
    burst: Place
    landing: Place

    def shifted(self, milliseconds: int) -> "Simulation":
        by = timedelta(milliseconds=milliseconds)
        events = (replace(e, time=e.time + by) for e in (self.launch, self.burst, self.landing))
        place = self.latitude, self.longitude, self.altitude
        return Simulation(self.time + milliseconds, *place, *events)

    def sentences(self, payload: str) -> Iterator[tuple[datetime, str]]:
        """UKHAS sentences with their times. Their last fields are temperature and battery."""
        columns = self.time, self.latitude, self.longitude, self.altitude
        for count, (moment, north, east, up) in enumerate(zip(*columns, strict=True), 1):
            time = to_datetime(int(moment))
            celsius = max(12 - up * 0.0063, -56) + max(0, up - 20_000) * 0.001
            volts = 4.1 - 0.4 * count / len(self.time) + celsius * 0.003
            body = f"{payload},{count},{time:%H:%M:%S},{north:.5f},{east:.5f},{up:.0f}"
            body += f",{celsius:.1f},{volts:.2f}"
            yield time, f"$${body}*{binascii.crc_hqx(body.encode(), 0xFFFF):04X}\n"


def simulate(
    seed: int,
    start: datetime = _START,
    *,
    latitude: float = 52.2,
    longitude: float = 0.1,
    ground: float = 25,
    burst_altitude: float | None = None,
    ascent_rate: float | None = None,
    descent_rate: float | None = None,
    jet: float | None = None,
    interval: float = 5,
    wait: float = 600,
    rest: float = 600,
    float_for: float = 0,
) -> Simulation:
    """What is None is drawn from the seed. `jet` is the jet stream's speed.

    The payload waits on the ground, climbs, floats, falls and rests, for so many seconds.
    """
    rng = np.random.default_rng(seed)
    drawn = rng.uniform([24_000, 4, 4, 8], [35_000, 6.5, 8, 50])
    given = burst_altitude, ascent_rate, descent_rate, jet
    top, climb, fall, jet = (d if g is None else g for g, d in zip(given, drawn, strict=True))
    field = max(ground + rng.normal(0, 40 + ground / 5), 0)

    up = np.linspace(ground, top, 600)
    rising = _clock(up, climb * (1 + np.interp(up, _LEVELS, _waves(rng, 2_000).real / 12)))
    level = np.linspace(0, float_for, int(float_for // 30) + 1)[1:]
    bobbing = top + 60 * np.sin(level / 55) * np.sin(level / max(float_for, 1) * np.pi)
    down = np.linspace(top, field, 900)
    drag = np.exp(
        np.interp(down, _LEVELS, _waves(rng, 5_000).real / 16) + down * rng.normal(0, 5e-6)
    )
    terminal = fall * drag * physics.thinness(down)
    # From rest, speed builds up towards the terminal speed as the payload falls.
    falling = _clock(down, terminal * np.sqrt(1 - np.exp(-19.6 * (top - down + 5) / terminal**2)))
    burst = wait + rising[-1] + float_for
    clock = np.concatenate((wait + rising, wait + rising[-1] + level, burst + falling[1:]))
    height = np.concatenate((up, bobbing, down[1:]))

    first = _weather(rng, jet)
    second = first * np.exp(rng.normal(0, 0.05) + 1j * rng.normal(0, 0.05)) + 1.3 * _waves(
        rng, 2_000
    )
    later = np.minimum((clock - wait) / (rising[-1] + falling[-1]), 1)
    wind = (
        np.interp(height, _LEVELS, first) * (1 - later) + np.interp(height, _LEVELS, second) * later
    )
    north, east = physics.travel(latitude, longitude, wind[1:] * np.diff(clock))

    def event(moment: float) -> Place:
        index = int(abs(clock - moment).argmin())
        place = float(north[index]), float(east[index]), float(height[index])
        return Place(start + timedelta(seconds=float(clock[index])), *place)

    sent = np.arange(0, clock[-1] + rest, interval)
    noise = rng.normal(0, np.array([[2e-5], [2e-5], [2]]), (3, len(sent)))
    return Simulation(
        to_milliseconds(start) + (sent * 1000).round().astype(np.int64),
        (np.interp(sent, clock, north) + noise[0]).round(5),
        physics.wrapped(np.interp(sent, clock, np.unwrap(east, period=360)) + noise[1]).round(5),
        (np.interp(sent, clock, height) + noise[2]).round(),
        event(wait),
        event(burst),
        event(clock[-1]),
    )


def _clock(altitude: Floats, speed: Floats) -> Floats:
    return np.append(0, (abs(np.diff(altitude)) * 2 / (speed[1:] + speed[:-1])).cumsum())


def _waves(rng: np.random.Generator, metres: float) -> Vectors:
    """Noise for each level, of size 1 each way, that changes over about so many metres."""
    knots = np.arange(_LEVELS[0] - rng.uniform(0, metres), _LEVELS[-1] + metres, metres)
    values = rng.normal(0, 1.2, len(knots)) + 1j * rng.normal(0, 1.2, len(knots))
    return np.asarray(np.interp(_LEVELS, knots, values))


def _weather(rng: np.random.Generator, jet: float) -> Vectors:
    core = np.exp(-(((_LEVELS - rng.uniform(9_000, 12_500)) / rng.uniform(4_000, 7_000)) ** 2))
    turning = np.exp(1j * (rng.normal(0, 0.6) + _waves(rng, 9_000).real / 5))
    stratosphere = rng.normal(0, 8) * np.clip((_LEVELS - 18_000) / 10_000, 0, 1)
    return np.asarray(jet * core * turning + stratosphere + 2.5 * _waves(rng, 1_500))

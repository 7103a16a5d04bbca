"""What is known of payloads, their flights and their listeners. Units are metres and seconds."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from skyloft.errors import SkyloftError
from skyloft.policy import BURST_ALTITUDES, DESCENT_RATES

#: A payload in the air that has been silent for this many seconds is lost.
LOST_AFTER = 600

#: Signal-to-noise ratio in dB, strength in dBm and frequency in Hz.
Signal = tuple[float | None, float | None, float | None]


class NoFlight(SkyloftError):
    """There is no such flight."""


class NoPrediction(SkyloftError):
    """The landing cannot be predicted, and the text says why."""


class Phase(StrEnum):
    """What a payload was doing when it was last heard."""

    GROUND = "on the ground"
    ASCENDING = "ascending"
    FLOATING = "floating"
    DESCENDING = "descending"
    LANDED = "landed"

    @property
    def aloft(self) -> bool:
        return self not in {Phase.GROUND, Phase.LANDED}


@dataclass(frozen=True)
class Place:
    """Where a payload was, or will be, at one moment."""

    time: datetime
    latitude: float
    longitude: float
    altitude: float | None


@dataclass(slots=True)
class Point:
    """A payload's position, with everyone who heard it. `data` is there only when asked for."""

    time: datetime
    latitude: float
    longitude: float
    altitude: float | None
    receivers: list[str]
    data: dict[str, Any] | None = None
    ascent_rate: float | None = None
    #: Why the point is no part of the track.
    left_out: str | None = None


@dataclass(slots=True)
class Reading:
    """One transmission, with or without a fix, however many documents hold it."""

    time: datetime
    latitude: float | None
    longitude: float | None
    altitude: float | None
    receivers: list[str]
    signals: dict[str, Signal]
    fields: dict[str, Any]
    text: str
    count: int
    ascent_rate: float | None
    left_out: str | None


@dataclass(frozen=True)
class Flight:
    """A flight, or a spell on the ground. An event that was not heard is None."""

    #: The times of the first and last points.
    start: datetime
    end: datetime
    payload: str
    address: str
    name: str | None
    phase: Phase
    launch: Place | None
    burst: Place | None
    landing: Place | None
    last: Place
    highest: float | None
    #: These three are smoothed, and hold at `last`. The heading is in degrees from north.
    ascent_rate: float | None
    speed: float | None
    heading: float | None
    distance: float
    points: int
    #: The times of the first and last transmissions, with or without a fix.
    since: datetime
    until: datetime

    @property
    def flew(self) -> bool:
        return self.phase is not Phase.GROUND

    @property
    def began(self) -> datetime:
        """The time of lift-off or, if that was not heard, of the first point."""
        return self.launch.time if self.launch else self.start

    def lost(self, now: datetime, silence: float = LOST_AFTER) -> Place | None:
        """Its last place, if it has since gone unheard in the air for `silence` seconds.

        One that has always been heard less often than every two minutes is given longer.
        """
        usual = (self.end - self.start).total_seconds() / max(self.points - 1, 1)
        limit = timedelta(seconds=silence * max(usual / 120, 1))
        return self.last if self.phase.aloft and now - self.until >= limit else None


@dataclass(frozen=True)
class Expectation:
    """What is assumed until the balloon bursts. The rate is the one at sea level."""

    burst_altitude: float = 30_000
    descent_rate: float = 5

    def __post_init__(self) -> None:
        for what, value, (low, high), unit in (
            ("a burst altitude", self.burst_altitude, BURST_ALTITUDES, "metres"),
            ("a descent rate", self.descent_rate, DESCENT_RATES, "metres a second"),
        ):
            if not low <= value <= high:
                raise SkyloftError(f"{what} is from {low} to {high}, in {unit}")


@dataclass(frozen=True)
class Prediction:
    """A landing, which four times in five is within `radius` of this place."""

    time: datetime
    latitude: float
    longitude: float
    altitude: float | None
    radius: float
    #: At sea level: learnt from the descent, or else expected.
    descent_rate: float | None
    path: list[Place] = field(repr=False)
    #: These two are given on the way up.
    burst: Place | None = None
    if_burst_now: "Prediction | None" = None


@dataclass(frozen=True)
class Payload:
    """A payload and its last point. `sentences` counts the transmissions that hold a position."""

    name: str
    sentences: int
    time: datetime | None
    latitude: float | None
    longitude: float | None
    altitude: float | None
    transmissions: int
    last_heard: datetime
    phase: Phase | None


@dataclass(frozen=True)
class Listener:
    """A callsign, with its latest position and information if it has sent any."""

    callsign: str
    receptions: int
    last_seen: datetime
    latitude: float | None
    longitude: float | None
    chase: bool
    info: dict[str, Any] | None


@dataclass(frozen=True)
class FlightListener:
    """A listener's part in one flight: its best signal, its greatest range and its last place."""

    callsign: str
    receptions: int
    last_heard: datetime | None
    snr: float | None
    rssi: float | None
    frequency: float | None
    range: float | None
    latitude: float | None
    longitude: float | None
    chase: bool

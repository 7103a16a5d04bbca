"""What is known of payloads, their flights and their listeners."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(slots=True)
class Point:
    """A payload's position, with everyone who heard it. `data` is there only when asked for."""

    time: datetime
    latitude: float
    longitude: float
    altitude: float | None
    receivers: list[str]
    data: dict[str, Any] | None = None


@dataclass(frozen=True)
class Payload:
    """A payload and its last position. `sentences` counts those that hold a position."""

    name: str
    sentences: int
    time: datetime
    latitude: float
    longitude: float
    altitude: float | None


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
class Flight:
    """The times of a flight's first and last points."""

    start: datetime
    end: datetime

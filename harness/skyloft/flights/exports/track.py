"""What is exported, and the spellings that formats share."""

import html
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from skyloft.flights.archive import Archive
from skyloft.flights.dividing import starts_flight
from skyloft.flights.records import Point

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Track:
    """A payload's points between two times."""

    archive: Archive
    payload: str
    start: datetime | None = None
    end: datetime | None = None

    def points(self, *, data: bool = False) -> Iterator[Point]:
        return self.archive.track(self.payload, self.start, self.end, data=data)

    def flights(self) -> Iterator[Iterator[Point]]:
        """The points, a flight at a time. Each has to be read before the next."""
        previous: datetime | None = None
        number = 0

        def flight_of(point: Point) -> int:
            nonlocal previous, number
            number += previous is not None and starts_flight(point.time - previous, point.altitude)
            previous = point.time
            return number

        return (points for _, points in itertools.groupby(self.points(), flight_of))


def rfc3339(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds" if time.microsecond else "seconds")[:-6] + "Z"


def decimal(number: float) -> str:
    """With no exponent, which XML's decimals do not allow."""
    text = repr(number)
    return f"{Decimal(text):f}" if "e" in text else text


def xml_text(text: str) -> str:
    return html.escape(_NOT_XML.sub("\ufffd", text))

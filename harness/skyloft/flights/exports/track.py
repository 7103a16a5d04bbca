"""What is exported, and the spellings that formats share."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property

from skyloft.flights.archive import Archive
from skyloft.flights.records import Flight, Place, Point

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Track:
    """A payload's points between two times. With `all`, those that were left out too."""

    archive: Archive
    payload: str
    start: datetime | None = None
    end: datetime | None = None
    all: bool = False

    @cached_property
    def flights(self) -> list[Flight]:
        """Those that lie between the two times, wholly or in part."""
        flights = self.archive.history(self.payload).flights
        return [flight for flight in flights if self._spans(flight.since, flight.until)]

    def points(self, flight: Flight | None = None) -> Iterator[Point]:
        start, end = self.start, self.end
        if flight:
            start, end = (
                max(start or flight.since, flight.since),
                min(end or flight.until, flight.until),
            )
        return self.archive.track(self.payload, start, end, all=self.all)

    def events(self, flight: Flight) -> list[tuple[str, Place]]:
        named = {"Launch": flight.launch, "Burst": flight.burst, "Landing": flight.landing}
        return [(name, at) for name, at in named.items() if at and self._spans(at.time, at.time)]

    def file_name(self, format: str) -> str:
        """With the day of the first lift-off in it, or else of the first point."""
        firsts = [flight.began for flight in self.flights]
        day = max(filter(None, [self.start, *firsts[:1]]), default=None)
        name = re.sub(r"[^A-Za-z0-9_-]", "_", self.payload)[:60]
        return f"{name}-{day:%Y-%m-%d}.{format}" if day else f"{name}.{format}"

    def _spans(self, first: datetime, last: datetime) -> bool:
        return (self.start or last) <= last and first <= (self.end or first)


def decimal(number: float) -> str:
    """With no exponent, which XML's decimals do not allow."""
    text = repr(number)
    return f"{Decimal(text):f}" if "e" in text else text


def xml_text(text: str) -> str:
    return html.escape(_NOT_XML.sub("\ufffd", text))

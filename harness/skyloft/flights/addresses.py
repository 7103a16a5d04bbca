"""Finding a flight by its number, its address, its name or a time within it."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from skyloft.flights.records import Flight, NoFlight
from skyloft.times import aware

# What a payload does on the ground this long before or after a flight is no flight of its own.
LAUNCH_DAY = timedelta(hours=12)

_NUMBER = re.compile(r"[-+]?\d{1,7}")
_ADDRESS = re.compile(r"\d{8}T\d{6}Z")
_SECOND = timedelta(seconds=1)


def address(start: datetime) -> str:
    return f"{start:%Y%m%dT%H%M%SZ}"


def at(flights: Sequence[Flight], time: datetime, lead: timedelta = LAUNCH_DAY) -> Flight | None:
    """The flight that holds this time, or else the one that begins within `lead` of it."""
    return next((f for f in flights if f.since - lead < time <= f.until), None)


def find(flights: Sequence[Flight], which: str | int) -> Flight:
    """One of a payload's flights. Flight 1 is the first, and -1 the latest."""
    text = str(which).strip()
    if _NUMBER.fullmatch(text) and 0 < abs(number := int(text)) <= len(flights):
        return flights[number - (number > 0)]
    named = [f for f in flights if f.name and f.name.casefold() == text.casefold()]
    found = named or _by_time(flights, text.upper())
    if len(found) == 1:
        return found[0]
    if found:
        choices = ", ".join(flight.address for flight in found[:5])
        raise NoFlight(f"{text[:40]!r} fits {len(found)} flights; choose an address: {choices}")
    shown = text if _NUMBER.fullmatch(text) else repr(text[:40])
    owner = repr(flights[0].payload) if flights else "the payload"
    raise NoFlight(f"there is no flight {shown}; {owner} has {len(flights)}")


def _by_time(flights: Sequence[Flight], text: str) -> list[Flight]:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return []
    if len(text) <= len("YYYY-MM-DD"):
        return [f for f in flights if f.start.date() <= time.date() <= f.end.date()]
    # An address that was given out during a bench test goes on to mean the flight that followed.
    lead = LAUNCH_DAY if _ADDRESS.fullmatch(text) else _SECOND
    found = at(flights, aware(time), lead)
    return [found] if found else []

"""Reading which part of a track a user asks for."""

from skyloft.errors import SkyloftError
from skyloft.flights import addresses
from skyloft.flights.archive import Archive
from skyloft.flights.exports.track import Track
from skyloft.flights.records import NoFlight
from skyloft.times import BadTime, span


class BadSelection(SkyloftError):
    """A time that cannot be read, or a flight that there is not."""


def select(
    archive: Archive,
    payload: str,
    since: str | None,
    until: str | None,
    flight: str | int | None,
    all: bool = False,
) -> Track:
    """`flight` is a number, an address or a name. Times are in UTC unless they say otherwise."""
    try:
        start, end = span(since, until)
        if flight is not None:
            chosen = addresses.find(archive.history(payload).flights, flight)
            start = max(start or chosen.since, chosen.since)
            end = min(end or chosen.until, chosen.until)
    except (BadTime, NoFlight) as error:
        raise BadSelection(str(error)) from None
    return Track(archive, payload, start, end, all)

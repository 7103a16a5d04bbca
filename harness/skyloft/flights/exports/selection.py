"""Reading which part of a track a user asks for."""

from datetime import UTC, date, datetime, time

from skyloft.errors import SkyloftError
from skyloft.flights.archive import Archive
from skyloft.flights.exports.track import Track

# Wide enough for any point, and leaving room for arithmetic.
_EARLIEST, _LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)


class BadSelection(SkyloftError):
    """A time that cannot be read, or a flight that there is not."""


def select(
    archive: Archive, payload: str, since: str | None, until: str | None, flight: int | None
) -> Track:
    """Flight 1 is the first and -1 the latest. Times are in UTC unless they say otherwise."""
    start, end = _moment(since, time.min), _moment(until, time(23, 59, 59, 999_000))
    start, end = (moment and min(max(moment, _EARLIEST), _LATEST) for moment in (start, end))
    if start and end and start > end:
        raise BadSelection("since is later than until")
    if flight is not None:
        found = archive.flights(payload)
        if not 0 < abs(flight) <= len(found):
            raise BadSelection(f"there is no flight {flight}; {payload!r} has {len(found)}")
        chosen = found[flight - (flight > 0)]
        start, end = max(start or chosen.start, chosen.start), min(end or chosen.end, chosen.end)
    return Track(archive, payload, start, end)


def _moment(text: str | None, of_day: time) -> datetime | None:
    """A date alone stands for the time `of_day` on it."""
    if not text:
        return None
    try:
        if len(text) <= len("YYYY-MM-DD"):
            return datetime.combine(date.fromisoformat(text), of_day, UTC)
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise BadSelection(
            f"{text[:40]!r} is not like 2027-01-02 or 2027-01-02T12:00:00Z"
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

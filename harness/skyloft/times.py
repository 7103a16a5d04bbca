"""Reading the dates and times that users type."""

import re
from datetime import UTC, date, datetime, time

from skyloft.errors import SkyloftError

# Wide enough for any point, and leaving room for arithmetic.
_EARLIEST, _LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]+(\d\d?)(?=:))?")


class BadTime(SkyloftError):
    """A time that cannot be read."""


def moment(text: str, of_day: time = time.min) -> datetime:
    """In UTC, unless it says otherwise. A date alone stands for the time `of_day` on it."""
    tidy = _YEAR_FIRST.sub(_padded, text.strip().upper().removesuffix("UTC").strip(), 1)
    try:
        if len(tidy) <= len("YYYY-MM-DD"):
            found = datetime.combine(date.fromisoformat(tidy), of_day)
        else:
            found = datetime.fromisoformat(tidy)
    except ValueError:
        raise BadTime(f"{text[:40]!r} is not like 2027-01-02 or 2027-01-02T12:00:00Z") from None
    return min(max(found.replace(tzinfo=found.tzinfo or UTC), _EARLIEST), _LATEST)


def span(since: str | None, until: str | None) -> tuple[datetime | None, datetime | None]:
    """Both ends are included, so a date for `until` stands for its last moment."""
    start = moment(since) if since else None
    end = moment(until, time(23, 59, 59, 999_000)) if until else None
    if start and end and start > end:
        raise BadTime("since is later than until")
    return start, end


def _padded(parts: re.Match[str]) -> str:
    year, month, day, hour = parts.groups()
    return f"{year}-{month:0>2}-{day:0>2}" + (f"T{hour:0>2}" if hour else "")

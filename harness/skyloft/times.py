"""Times: as users type them, as we write them, and in Unix milliseconds, as the views have them."""

import re
from datetime import UTC, date, datetime, time, timedelta

from skyloft.errors import SkyloftError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Wide enough for any point, and leaving room for arithmetic.
_EARLIEST, _LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]+(\d\d?)(?=:))?")
# A day with its month's name, such as 4 JAN 2027 or JANUARY 4TH, 2027.
_NAMED = re.compile(
    r"^(?:(\d\d?)(?:[SNRT][TDH])?[- ]([A-Z]+)|([A-Z]+)\.? (\d\d?)(?:[SNRT][TDH])?)[-,. ]+(\d{4}),?"
)


class BadTime(SkyloftError):
    """A time that cannot be read."""


def aware(when: datetime) -> datetime:
    """A time with no zone is in UTC."""
    return when if when.tzinfo else when.replace(tzinfo=UTC)


def to_datetime(milliseconds: float) -> datetime:
    return _EPOCH + timedelta(0, 0, 0, round(milliseconds))


def to_milliseconds(when: datetime) -> int:
    return round(when.timestamp() * 1000)


def rfc3339(when: datetime) -> str:
    """In UTC, and with milliseconds only if there are any."""
    precision = "milliseconds" if when.microsecond >= 1000 else "seconds"
    return when.astimezone(UTC).isoformat(timespec=precision)[:-6] + "Z"


def moment(text: str, of_day: time = time.min) -> datetime:
    """In UTC, unless it says otherwise. A date alone stands for the time `of_day` on it."""
    tidy = text.strip().upper().removesuffix("UTC").strip()
    tidy = _YEAR_FIRST.sub(_padded, _NAMED.sub(_numbered, tidy), 1)
    try:
        if len(tidy) <= len("YYYY-MM-DD"):
            found = datetime.combine(date.fromisoformat(tidy), of_day)
        else:
            found = datetime.fromisoformat(tidy)
    except ValueError:
        raise BadTime(f"{text[:40]!r} is not like 2027-01-02 or 2027-01-02T12:00:00Z") from None
    return min(max(aware(found), _EARLIEST), _LATEST)


def span(since: str | None, until: str | None) -> tuple[datetime | None, datetime | None]:
    """Both ends are included, so a date for `until` stands for its last moment."""
    start = moment(since) if since else None
    end = moment(until, time(23, 59, 59, 999_000)) if until else None
    if start and end and start > end:
        raise BadTime("since is later than until")
    return start, end


def _numbered(parts: re.Match[str]) -> str:
    from dateutil.parser import parserinfo

    month = parserinfo().month(parts[2] or parts[3]) or 0
    return f"{parts[5]}-{month}-{parts[1] or parts[4]}"


def _padded(parts: re.Match[str]) -> str:
    year, month, day, hour = parts.groups()
    return f"{year}-{month:0>2}-{day:0>2}" + (f"T{hour:0>2}" if hour else "")

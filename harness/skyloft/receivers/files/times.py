"""Dates, times of day and time zones, as people and programs write them."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

from skyloft.receivers.files.records import BadFile
from skyloft.receivers.sondehub import BadRecord

HOUR = 3600
DAY = 24 * HOUR
#: The day that spreadsheets count from.
SERIAL_ZERO = date(1899, 12, 30)

_OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+])(0?\d|1[0-4])(?::?([0-5]\d))?")
_ZONE = (
    r"[-+]\d\d(?::?\d\d)?| [-+]\d\d(?::?\d\d|(?=:|$))| ?\(?(?:UTC|GMT) ?[-+]\d\d?(?::?\d\d)?"
    r"| ?\(?(?:[Zz]|(?i:UTC|GMT)|[A-Z]{1,4}T|MSK|MES?Z|WIB|[A-Z][a-z]+/[\w/]+)"
)
_CLOCK = re.compile(
    r"(?<![\d:])(\d\d?):(\d\d?)(?::(\d\d?(?:[.,]\d+)?))?(?![:.]?\d)"
    rf"(?: ?([AaPp])\.?[Mm]\b\.?)?(?:({_ZONE})(?![\w/])\)?)?",
    re.ASCII,
)
_COMPACT = re.compile(rf"(\d{{8}})[T_ -]?(\d\d)(\d\d)(\d\d(?:\.\d+)?)({_ZONE})?", re.ASCII)
_NUMERIC_DATE = re.compile(r"(\d{1,4})([-/. ]) ?(\d\d?)\2 ?(\d{1,4})\.?", re.ASCII)
_DATE_IN_TEXT = re.compile(
    r"(?<![\w.])(?:\d{1,4}([-/.])\d\d?\1\d{1,4}(?![\d.])|\d\d?[- ]?[A-Z][A-Za-z]{2,8}[- ]?\d{4})"
    r"|\b[A-Z][a-z]{2,8} +\d\d?,? +\d{4}"
)
_ORDERS = frozenset({"dmy", "mdy", "ymd", "serial"})

# Hours ahead of UTC. IST is left out, since India, Ireland and Israel all use it.
_ABBREVIATIONS = {
    **{"HST": -10, "AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6},
    **{"CST": -6, "CDT": -5, "EST": -5, "EDT": -4, "AST": -4, "ADT": -3, "NST": -3.5, "NDT": -2.5},
    **{"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2},
    **{"EEST": 3, "MSK": 3, "SAST": 2, "WIB": 7, "HKT": 8, "JST": 9, "KST": 9, "AWST": 8},
    **{"ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
_ALSO_IN_ASIA = ("CST", "PST")


class Written(NamedTuple):
    """A time in its parts: seconds since midnight, and the text of any date and zone."""

    of_day: float
    day: str = ""
    zone: str = ""

    def on(self, day: date, zone: tzinfo | None) -> datetime:
        return datetime(day.year, day.month, day.day, tzinfo=zone) + timedelta(seconds=self.of_day)


def of_day(hour: str | int, minute: str, second: str) -> float | None:
    hours, minutes, seconds = int(hour), int(minute), float(second.replace(",", "."))
    valid = hours < 24 and minutes < 60 and seconds < 61
    return hours * HOUR + minutes * 60 + seconds if valid else None


def split(text: str) -> Written | None:
    """The time of day in a text. Whatever stands around it is taken for the date."""
    text = " ".join(text.split())  # Web pages and spreadsheets have spaces of many kinds.
    if clock := _CLOCK.search(text):
        hour, minute, second, half, zone = clock.groups("")
        hours = int(hour) % 12 + 12 * (half in "Pp") if half and int(hour) < 13 else int(hour)
        day = f"{text[: clock.start()].removesuffix('T')} {text[clock.end() :]}".strip(" ,_-@")
        seconds = of_day(hours, minute, second or "0")
    elif compact := _COMPACT.fullmatch(text):
        day, hour, minute, second, zone = compact.groups("")
        seconds = of_day(hour, minute, second)
    else:
        return None
    return None if seconds is None else Written(seconds, day, zone.strip(" (").upper())


def unix(seconds: float) -> Written | None:
    """Unix time, in seconds or in thousandths, millionths or billionths of one."""
    for scale in (1, 1e3, 1e6, 1e9):
        if 6.3e8 < seconds / scale < 4.1e9:
            days, rest = divmod(seconds / scale, DAY)
            return Written(round(rest, 3), str(date(1970, 1, 1) + timedelta(days)), "Z")
    return None


def stamp(text: str) -> Written | None:
    """The time stamp among whatever stands before a log's record."""
    if written := split(text):
        day = _DATE_IN_TEXT.search(written.day)
        return written._replace(day=day[0] if day else "")
    seconds = re.match(r"\W*(\d{10}(?:\d{3})?(?:\.\d+)?)\b", text)
    return unix(float(seconds[1])) if seconds else None


def offset(text: str) -> tzinfo | None:
    """The zone for Z, UTC, +02:00 or UTC-5."""
    if text in ("Z", "UTC", "GMT"):
        return UTC
    if not (parts := _OFFSET.fullmatch(text)):
        return None
    ahead = timedelta(hours=int(parts[2]), minutes=int(parts[3] or 0))
    return timezone(-ahead if parts[1] == "-" else ahead)


def zone_named(text: str) -> tzinfo | None:
    """The zone for an offset, an abbreviation, or a name such as Europe/London in any case."""
    text = text.strip().upper().replace(" ", "_") if "/" in text else text.strip().upper()
    if text in _ABBREVIATIONS:
        return timezone(timedelta(hours=_ABBREVIATIONS[text]))
    return offset(text) or (ZoneInfo(name) if (name := _places().get(text)) else None)


@cache
def _places() -> dict[str, str]:
    return {name.upper(): name for name in available_timezones() if "/" in name}


class Zones:
    """Reads one file's time zones. `given` is the user's, for times that do not settle theirs."""

    def __init__(self, given: tzinfo | None, notify: Callable[[str], None]) -> None:
        self._given = given
        self._notify = notify
        self.named = lru_cache(64)(self._named)

    def _named(self, text: str) -> tzinfo | None:
        if self._given and not (offset(text) or "/" in text):
            return self._given
        zone = zone_named(text) if text else None
        if text in _ALSO_IN_ASIA:
            self._notify(f"{text} is taken as North America's, {zone}; if not, give --timezone")
        return zone

    def needed(self, text: str) -> tzinfo:
        """The zone of a time that nothing else can place."""
        if zone := self.named(text):
            return zone
        if text:
            raise BadFile(f"which time zone is {text!r}? Give it like --timezone Europe/Dublin")
        self._notify("its times name no zone, so they are taken as UTC; if not, give --timezone")
        return UTC


class Dates:
    """Reads one file's dates, learning from them whether the day or the month comes first."""

    def __init__(self, first_day: date | None) -> None:
        self._first_day = first_day
        self.orders = _ORDERS

    def learn(self, text: str) -> None:
        self.orders = self.orders.intersection(readings(text)) or self.orders

    def read(self, text: str) -> date | None:
        """None if the text is no date on which a balloon could have been heard."""
        if not (possible := readings(text)):
            return None
        self.learn(text)
        days = {day for order, day in possible.items() if order in self.orders}
        if not days:
            raise BadRecord(f"{text!r} has its day and month in another order than the other dates")
        if len(days) > 1 and (first := self._first_day):
            nearest = min(days, key=lambda day: abs(day - first))
            if abs(nearest - first).days <= 1:
                self.orders &= {order for order, day in possible.items() if day == nearest}
                return nearest
        if len(days) > 1:
            choices = " or ".join(f"--date {day}" for day in sorted(days))
            raise BadFile(f"the date {text!r} is ambiguous; say which day it is with {choices}")
        return days.pop()


@lru_cache(1024)
def readings(text: str) -> dict[str, date]:
    """The day that a text means in each order of its parts. None is in the future."""
    found = _numeric(text) if re.fullmatch(r"[-/. 0-9]+", text) else _named(text)
    latest = datetime.now(UTC).date() + timedelta(days=2)
    return {order: day for order, day in found.items() if date(1990, 1, 1) <= day <= latest}


def _numeric(text: str) -> dict[str, date]:
    found = {}
    if parts := _NUMERIC_DATE.fullmatch(text):
        numbers = parts.group(1, 3, 4)
    elif text.isdigit() and len(text) in (5, 6, 8):
        digits = text.zfill(6)
        cut = 4 if len(text) == 8 else 2
        numbers = (digits[:cut], digits[cut : cut + 2], digits[cut + 2 :])
        found = {"serial": SERIAL_ZERO + timedelta(int(text))} if len(text) == 5 else {}
    else:
        return {}
    for order in ("dmy", "mdy", "ymd"):
        year, month, day = (numbers[order.index(letter)] for letter in "ymd")
        # A short year before 2008 is more likely a day or a month.
        if len(year) == 4 or (len(year) == 2 and year >= "08"):
            with suppress(ValueError):
                found[order] = date(int(year) + 2000 * (len(year) == 2), int(month), int(day))
    if len(numbers[0]) == 4 and found:
        return dict.fromkeys(_ORDERS, found["ymd"])
    # Nobody who writes dates with full stops puts the month first.
    return {"dmy": found["dmy"]} if "." in text and "dmy" in found else found


def _named(text: str) -> dict[str, date]:
    """A date with its month's name. The parser fills in what is missing, so it is asked twice."""
    if len(text) > 40 or not re.search("[A-Za-z]{3}", text):
        return {}
    try:
        first, second = (
            parser.parse(text, default=default, ignoretz=True).date()
            for default in (datetime(2001, 1, 1, tzinfo=UTC), datetime(2002, 3, 3, tzinfo=UTC))
        )
    except (ValueError, ArithmeticError):
        return {}
    return dict.fromkeys(_ORDERS, first) if first == second else {}

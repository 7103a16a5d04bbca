"""Finding which of a table's columns tell the time, and in what form."""

import re
from collections.abc import Callable, Iterator
from datetime import timedelta

from skyloft.receivers.files import times
from skyloft.receivers.files.tables import cells
from skyloft.receivers.files.tables.columns import Column
from skyloft.receivers.files.tables.table import Header, Row, cell
from skyloft.receivers.files.times import DAY, Written

Form = Callable[[str], Written | None]

_DIGITS = re.compile(r"(\d{1,6})([.,]\d+)?Z?", re.ASCII)
_ELAPSED = ("s", "sec", "secs", "seconds", "ms", "millis", "min", "minutes")


def _unix(text: str) -> Written | None:
    # A spreadsheet that shows 1.77E+09 has rounded the time away.
    rounded = re.fullmatch(r"\d[.,]\d{0,7}[Ee]\+?\d+", text)
    return None if rounded else times.unix(cells.number(text[:13] if text.isdigit() else text) or 0)


def _hhmmss(text: str) -> Written | None:
    if not (parts := _DIGITS.fullmatch(text)):
        return None
    digits = parts[1].zfill(6)
    seconds = times.of_day(digits[:2], digits[2:4], digits[4:] + (parts[2] or ""))
    return None if seconds is None else Written(seconds)


def _hhmmsscc(text: str) -> Written | None:
    """Arduino's GPS libraries add hundredths of a second."""
    return _hhmmss(text[:-2]) if text.endswith("00") else None


def _serial(text: str) -> Written | None:
    """A spreadsheet's count of days. Below 1 it is a time of day alone."""
    days = cells.number(text.replace(",", "."))
    if days is None or not (0 <= days < 1 or 32_874 < days < 73_050):
        return None
    whole, seconds = divmod(round(days * DAY), DAY)
    return Written(seconds, str(times.SERIAL_ZERO + timedelta(whole)) if whole else "")


def _forms(texts: list[str], column: Column) -> Iterator[Form]:
    """The forms that a column may have. A count of seconds since switching on has none."""
    yield times.split
    yield _unix
    if column.unit.lower() in _ELAPSED:
        return
    if any(re.search(r"[.,]\d{4}", text) for text in texts):
        yield _serial
    # The zeros in front get lost, but a number that starts lower than these is a count.
    for form, digits in ((_hhmmss, 5), (_hhmmsscc, 7)):
        long_enough = all(len(re.split("[.,]", text)[0]) >= digits for text in texts[:1])
        valid = sum(1 for text in texts if form(text))
        if column.role == "time" and long_enough and valid >= len(texts) * 0.98:
            yield form


class Clock:
    """`columns` are those that it reads. `zone` is what their names say of the zone."""

    def __init__(self, header: Header, sample: list[Row]) -> None:
        self._time, self._form = self._choose(header, sample)
        self._date = header.all("date")[:1] or _parts(header, "year", "month", "day")
        self._zone = header.first("zone")
        self.columns = [*self._time, *self._date, self._zone]
        self.zone = _zone_in(self._time[0])

    def text(self, row: list[str]) -> str:
        return ":".join([cell(row, column) for column in self._time])

    def read(self, row: list[str]) -> Written | None:
        if not (written := self._form(self.text(row))):
            return None
        day = written.day
        if self._date and not times.readings(day):
            parts = [cell(row, column) for column in self._date]
            if len(parts) > 1:
                parts[0] = f"20{parts[0]}"[-4:]
            day = "-".join(parts)
            day = dated.day if (dated := times.split(day)) else day
        return Written(written.of_day, day, written.zone or cell(row, self._zone) or self.zone)

    @staticmethod
    def _choose(header: Header, sample: list[Row]) -> tuple[list[Column], Form]:
        choices = [[column] for column in header.all("time") + header.all("date")]
        if parts := _parts(header, "hour", "minute", "second"):
            choices.append(parts)
        if not choices:
            raise header.lacks("it has no column for the time")
        problem = "its column for the time is empty"
        for columns in reversed(choices):
            for number, row in sample[:1]:
                if text := cell(row, columns[0]):
                    problem = f"on line {number} {text[:40]!r} is no time of day, such as 12:00:00"
        for columns in choices:
            texts = [":".join(cell(row, column) for column in columns) for _, row in sample]
            texts = [text for text in texts if re.search(r"\d", text)]
            for form in _forms(texts, columns[0]):
                if sum(1 for text in texts if form(text)) * 2 > len(texts):
                    return columns, form
        raise header.lacks(problem)


def _parts(header: Header, *roles: str) -> list[Column]:
    found = [column for role in roles if (column := header.first(role))]
    return found if len(found) == len(roles) else []


def _zone_in(column: Column) -> str:
    text = f"{column.name} {column.unit}".upper()
    if named := re.search(r"(?:UTC|GMT) ?[-+][\d:]+|\b[A-Z]{1,3}[SDE]T$|\bMES?Z\b", text):
        return named[0]
    if "LOCAL" in text:
        return "local"
    return "Z" if re.search(r"UTC|GMT|GPS|GNSS|\bZ(?:ULU)?$", text) else ""

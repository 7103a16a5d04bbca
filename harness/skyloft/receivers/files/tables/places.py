"""Reading a table's latitudes and longitudes, in whichever way it writes them."""

import math
import re
import statistics
from collections.abc import Callable

from skyloft.receivers.files.records import BadFile
from skyloft.receivers.files.tables import cells
from skyloft.receivers.files.tables.columns import Column
from skyloft.receivers.files.tables.table import Header, Row, cell
from skyloft.receivers.sondehub import BadRecord


def _from_minutes(value: float) -> float:
    degrees, minutes = divmod(abs(value), 100)
    return math.copysign(degrees + minutes / 60, value) if minutes < 60 else math.inf


def _scaled(power: int) -> Callable[[float], float]:
    return lambda value: value / 10.0**power


#: The ways of writing a bare number, and what each means in degrees.
STYLES: dict[str, Callable[[float], float]] = {
    "degrees": float,
    "nmea": _from_minutes,
    **{f"1e{power}": _scaled(power) for power in (4, 5, 6, 7)},
}
# What GPS libraries give until they have a fix.
_NO_FIX = (1000, 999_999_999)
_INVALID = ("0", "0.0", "v", "false", "no")
_SIDE = re.compile(r"(?i)deg(?:rees)?|[\W_]")
_PADDED = re.compile(r"\D*0\d{3}[.,]")


class Places:
    """`fixed` is those rows of the sample that have a position."""

    def __init__(self, header: Header, sample: list[Row]) -> None:
        self._header = header
        self._latitude, self._longitude = header.first("latitude"), header.first("longitude")
        self._north = header.first("north") or self._letters(self._latitude, "NS", sample)
        self._east = header.first("east") or self._letters(self._longitude, "EW", sample)
        self._fix = header.first("fix")
        self.columns = [self._latitude, self._longitude, self._north, self._east]
        self.comma = any(re.search(r"\d,\d", cell(row, self._latitude)) for _, row in sample)
        self.fixed = [row for row in sample if self._has_fix(row[1])]
        self._to_degrees = STYLES["degrees"]

    def settle(self, style: str | None, fixed: list[Row]) -> None:
        """Work out how bare numbers are meant, unless the user has said."""
        self._to_degrees = STYLES[style or self._declared() or self._evident(fixed)]

    def read(self, row: list[str]) -> tuple[float, float] | None:
        """None if the GPS had no fix."""
        if not (angles := self._angles(row)):
            return None
        latitude, longitude = (
            a.value if a.in_degrees else self._to_degrees(a.value) for a in angles
        )
        if abs(latitude) > 90 or not -180 <= longitude <= 360:
            raise BadRecord(f"{self._shown(row)} is not a latitude and a longitude")
        return latitude, longitude - 360 if longitude > 180 else longitude

    def _letters(self, before: Column | None, letters: str, sample: list[Row]) -> Column | None:
        """The next column, whatever its name, if it holds the hemisphere."""
        for column in self._header.columns[before.index + 1 :][:1] if before else ():
            seen = {cell(row, column).upper() for _, row in sample} - {""}
            if seen and seen <= set(letters):
                return column
        return None

    def _has_fix(self, row: list[str]) -> bool:
        try:
            return bool(self._angles(row))
        except BadRecord:
            return False

    def _angles(self, row: list[str]) -> tuple[cells.Angle, cells.Angle] | None:
        latitude = self._angle(row, self._latitude, self._north, "NS")
        longitude = self._angle(row, self._longitude, self._east, "EW")
        if not (latitude and longitude) or cell(row, self._fix).lower() in _INVALID:
            return None
        if latitude.value == longitude.value and latitude.value in (0, *_NO_FIX):
            return None
        return latitude, longitude

    def _angle(
        self, row: list[str], column: Column | None, hemisphere: Column | None, letters: str
    ) -> cells.Angle | None:
        text = cell(row, column)
        if not column or cells.is_missing(text):
            return None
        if not (angle := cells.angle(text, letters, self.comma)):
            raise BadRecord(f"the {column.role} {text[:40]!r} is not a number")
        side = cell(row, hemisphere) or (column.unit and _SIDE.sub("", column.unit))
        negative = side.upper() in (letters[1], "SOUTH", "WEST")
        return angle._replace(value=-abs(angle.value)) if negative else angle

    def _declared(self) -> str | None:
        unit = self._latitude.unit.lower() if self._latitude else ""
        if power := re.search(r"(?:e|10\^)-?([4-7])$", unit):
            return f"1e{power[1]}"
        return "nmea" if re.search("nmea|ddmm[.m]", f"{unit}.") else None

    def _evident(self, fixed: list[Row]) -> str:
        pairs = [pair for _, row in fixed if (pair := self._angles(row))]
        if not (bare := [(a.value, b.value) for a, b in pairs if not a.in_degrees]):
            return "degrees"
        latitude, longitude = (statistics.median_low(map(abs, n)) for n in zip(*bare, strict=True))
        number, row = fixed[len(fixed) // 2]
        if latitude <= 180 and longitude <= 360 and not _PADDED.match(cell(row, self._latitude)):
            return "degrees"

        def fits(style: str) -> bool:
            convert = STYLES[style]
            good = sum(abs(convert(a)) <= 90 and abs(convert(b)) <= 180 for a, b in bare)
            return good > len(bare) * 0.9

        whole = all(a.is_integer() and b.is_integer() for a, b in bare)
        if latitude <= 9000 and longitude <= 18000:
            styles = list(filter(fits, ["nmea"]))
        else:
            styles = [style for style in STYLES if whole and style[0] == "1" and fits(style)]
        if len(styles) == 1:
            return styles[0]
        choices = " or ".join(f"--coordinates {style}" for style in styles or STYLES)
        raise BadFile(
            f"line {number}: the position {self._shown(row)} is not in degrees; "
            f"say how it is written with {choices}"
        )

    def _shown(self, row: list[str]) -> str:
        return f"{cell(row, self._latitude)[:40]}, {cell(row, self._longitude)[:40]}"

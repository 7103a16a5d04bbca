"""Reading a table's altitudes in metres, and knowing when they may be feet."""

import re
import statistics

from skyloft.receivers.files.records import BadFile
from skyloft.receivers.files.tables import cells
from skyloft.receivers.files.tables.table import Header, Row, cell
from skyloft.receivers.files.times import DAY
from skyloft.receivers.sondehub import BadRecord

_METRES = {
    **dict.fromkeys(("m", "meter", "meters", "metre", "metres", "masl", "mamsl"), 1.0),
    **dict.fromkeys(("ft", "feet", "foot"), 0.3048),
    **{"km": 1000.0, "cm": 0.01, "mm": 0.001},
}
_WITH_UNIT = re.compile(r"(.*\d) *([A-Za-z]+)\.?")
_US_UNIT = re.compile(r".*(?:\b|_)(?:f|degf|fahrenheit|mph|fpm|ft|feet|inhg)\)?|tempf", re.I)
# No amateur balloon has been higher, and few climb half as fast. The usual 5 m/s is 16 ft/s.
_HIGHEST = 45_000
_FASTEST = 11
_CLIMB_SECONDS = 600


class Heights:
    def __init__(self, header: Header, comma: bool) -> None:
        self._header = header
        self._comma = comma
        self._scale = 1.0
        self.column = header.first("altitude")

    def settle(self, unit: str | None, timed: list[tuple[Row, float]]) -> None:
        """Find the unit. `timed` is rows in the order of time, each with its time of day."""
        declared = self.column.unit.lower() if self.column else ""
        words = [word for word in re.findall(r"\w+", declared) if word not in ("msl", "asl", "gps")]
        known = [word for word in words if word in _METRES]
        if known and not re.search(r"\d", declared):
            self._scale = _METRES[known[0]]
        elif unit:
            self._scale = _METRES[unit]
        elif doubt := self._doubt(timed, declared if words else ""):
            raise BadFile(
                f"{doubt}; say which it is with --altitude-unit ft (feet) or --altitude-unit m"
            )

    def read(self, row: list[str]) -> float | None:
        text = cell(row, self.column)
        if (bare := cells.number(text, self._comma)) is not None:
            return bare * self._scale
        if cells.is_missing(text):
            return None
        parts = _WITH_UNIT.fullmatch(text[:40])
        size = cells.number(parts[1], self._comma) if parts else None
        if not parts or size is None or parts[2].lower() not in _METRES:
            raise BadRecord(f"the altitude {text[:40]!r} is not a number")
        return size * _METRES[parts[2].lower()]

    def _doubt(self, timed: list[tuple[Row, float]], unknown_unit: str) -> str | None:
        bare = [
            (number, of_day, height)
            for (number, row), of_day in timed
            if (height := cells.number(cell(row, self.column), self._comma)) is not None
        ]
        if not bare:
            return None
        number, _, highest = max(bare, key=lambda item: item[2])
        start = f"line {number}: the altitude {highest:.10g}"
        if unknown_unit:
            return f"{start} is in {unknown_unit!r}, which is neither feet nor metres"
        # One wild value among many is the GPS's fault.
        if sum(height > _HIGHEST for _, _, height in bare) > len(bare) // 50:
            return f"{start} has no unit, and is too high for metres"
        if _climb([(of_day, height) for _, of_day, height in bare]) > _FASTEST:
            return f"{start} has no unit, and the climb to it is too fast for metres"
        if others := [c.label for c in self._header.columns if _US_UNIT.fullmatch(c.label)]:
            return f"{start} has no unit, and the column {others[0]!r} is in US units"
        return None


def _climb(heights: list[tuple[float, float]]) -> float:
    """The usual rate of climb in units a second, or 0 if too little of a climb was seen."""
    rates, seconds = [], 0.0
    since, base = heights[0]
    for of_day, height in heights:
        if (elapsed := (of_day - since) % DAY) >= 30:
            if (rate := (height - base) / elapsed) > 1:
                rates.append(rate)
                seconds += elapsed
            since, base = of_day, height
    return statistics.median(rates) if seconds >= _CLIMB_SECONDS and len(rates) >= 5 else 0

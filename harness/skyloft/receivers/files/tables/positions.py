"""A table's rows as times and positions. Whatever is in doubt stops it before the first."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from skyloft.couch import Json
from skyloft.receivers.files.context import Context
from skyloft.receivers.files.records import Found, Records, each
from skyloft.receivers.files.tables import cells
from skyloft.receivers.files.tables.clock import Clock
from skyloft.receivers.files.tables.columns import POSITION, Column
from skyloft.receivers.files.tables.heights import Heights
from skyloft.receivers.files.tables.moments import Moments
from skyloft.receivers.files.tables.places import Places
from skyloft.receivers.files.tables.spool import Spool
from skyloft.receivers.files.tables.table import Header, Row, Table, cell
from skyloft.receivers.sondehub import BadRecord


@dataclass(slots=True)
class Point:
    """A row. `others` has the values of its other columns, and `cells` its text."""

    payload: str
    time: datetime
    latitude: float | None
    longitude: float | None
    altitude: float | None
    others: Json
    cells: list[str]

    @property
    def place(self) -> tuple[float | None, float | None, float | None]:
        return self.latitude, self.longitude, self.altitude

    @property
    def by_key(self) -> Json:
        """`others`, spelled as a program would."""
        return {label.replace(" ", "_"): value for label, value in self.others.items()}


Adapter = Callable[[Point], Iterable[Found]]


def read(table: Table, context: Context, adapter: Adapter, exported: bool = False) -> Records:
    """Convert each row. A table that a known program `exported` is in degrees, metres and UTC."""
    with Spool() as rows:
        for number, row in table.rows:
            if row and number == table.cut_off:
                context.notify("it is cut off, so it is skipped")
                yield number, None
            elif row:
                rows.add((number, row))
        _require(table.header, rows.sample)
        yield from convert(table.header, rows, context, adapter, exported)


def convert(
    header: Header, rows: Spool, context: Context, adapter: Adapter, exported: bool
) -> Records:
    reader = _Reader(header, rows.sample, context, exported)
    return each(rows, lambda row: adapter(point) if (point := reader.point(row)) else [None])


class _Reader:
    def __init__(self, header: Header, sample: list[Row], context: Context, exported: bool) -> None:
        options = context.options
        self._header = header
        self._places = places = Places(header, sample)
        self._clock = clock = Clock(header, places.fixed or sample)
        if exported:
            clock.zone = "Z"
        timed = [(row, written) for row in places.fixed if (written := clock.read(row[1]))]
        places.settle("degrees" if exported else options.coordinates, [row for row, _ in timed])
        hint = " ".join(column.unit for column in clock.columns if column)
        self._moments = Moments([(row[0], written) for row, written in timed], hint, context)
        self._heights = Heights(header, places.comma)
        ordered = timed[::-1] if self._moments.newest_first else timed
        self._heights.settle(
            "m" if exported else options.altitude_unit, [(row, w.of_day) for row, w in ordered]
        )
        self._names = header.first("payload")
        named = {cell(row, self._names) for _, row in [row for row, _ in timed] or sample} - {""}
        # The option names a table's one payload, or picks one of several.
        self._wanted = None if exported and named else options.payload
        self._selecting = len(named) > 1
        if self._selecting and self._wanted and self._wanted not in named:
            spellings = {name.casefold(): name for name in sorted(named)}
            self._wanted = spellings.get(self._wanted.casefold(), self._wanted)
        if not (named or self._wanted):
            raise header.lacks("it does not name the payload; give that with --payload NAME")
        used = {*places.columns, *clock.columns, self._heights.column, self._names}
        self._others = _labels(column for column in header.columns if column not in used)

    def point(self, row: list[str]) -> Point | None:
        """None for a row of totals or notes, another payload's, or one with nothing to keep."""
        written, text = self._clock.read(row), self._clock.text(row)
        if not written and not re.search(r"\d", text) and (text or not _is_data(row[0])):
            return None
        named = cell(row, self._names)
        if self._selecting and self._wanted and named != self._wanted:
            return None
        payload = self._wanted or named
        place = self._places.read(row)
        if place and not written:
            raise BadRecord(f"{text[:40]!r} is not a time" if text else "the time is empty")
        if not written:
            return None
        comma = self._places.comma
        others = {
            label: value
            for label, index in self._others.items()
            if index < len(row) and (value := cells.value(row[index], comma)) is not None
        }
        if not place:
            time = self._moments.without_fix(written) if others and payload else None
            return Point(payload, time, None, None, None, others, row) if time else None
        if not payload:
            raise BadRecord("the payload's name is empty; give it with --payload")
        count = others.get("sequence_number")
        time = self._moments.of_fix(written, payload, count if isinstance(count, int) else 0)
        return Point(payload, time, *place, self._heights.read(row), others, row)


def _labels(columns: Iterable[Column]) -> dict[str, int]:
    """Where each sensor is. A name that comes twice gets its column's number."""
    labels: dict[str, int] = {}
    for column in (column for column in columns if column.name):
        twice = column.label in labels
        labels[f"{column.label} {column.index + 1}" if twice else column.label] = column.index
    return labels


def _is_data(first_cell: str) -> bool:
    """A row of totals or a note starts with a word."""
    return not first_cell or cells.number(first_cell) is not None


def _require(header: Header, sample: list[Row]) -> None:
    if absent := [role for role in POSITION if not header.first(role)]:
        raise header.lacks(f"it has no column for the {' or the '.join(absent)}")
    if not sample:
        raise header.lacks("it has no rows")
    for role in POSITION:
        column = header.first(role)
        if all(cells.is_missing(cell(row, column)) for _, row in sample):
            raise header.lacks(f"its column for the {role} is empty")
    if not Places(header, sample).fixed:
        number, row = sample[0]
        shown = ", ".join(cell(row, header.first(role))[:40] for role in POSITION[:2])
        raise header.lacks(f"no row has a position; line {number} has {shown}")

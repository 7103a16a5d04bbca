"""Finding a table's header, and splitting its rows."""

import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from skyloft.receivers.files.lines import Lines
from skyloft.receivers.files.records import BadFile
from skyloft.receivers.files.tables import cells
from skyloft.receivers.files.tables.columns import POSITION, Column

#: A row's line and its cells. A row with no cells is a pause, as in `Lines`.
Row = tuple[int, list[str]]

_LIKELY = re.compile("lat|lon|lng|alt|breite|sentence|_source", re.IGNORECASE)
_DATA = re.compile(r"[-+]?\d[\d.,:]*|\{.*|.*\$\$.*")
_LONGEST_HEADER = 20_000
# What Excel on Windows saves, such as the sign for degrees, arrives as bytes that are not UTF-8.
_WINDOWS = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


def _split(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    tidy = (line if line.isascii() else line.translate(_WINDOWS) for line in lines)
    for row in csv.reader(tidy, delimiter=separator, skipinitialspace=True):
        yield [cell.replace("\0", "").strip() for cell in row]


@dataclass(frozen=True)
class Header:
    separator: str
    columns: tuple[Column, ...]

    @classmethod
    def find(cls, line: str) -> "Header | None":
        """The header that this line is, if it names positions or sentences."""
        if len(line) > _LONGEST_HEADER or not _LIKELY.search(line):
            return None
        for separator in ",;\t| ":
            text = re.sub(r" +(?=[(\[])", "", line.lstrip("# ")) if separator == " " else line
            names = next(_split(iter([text]), separator))
            if any(map(_DATA.fullmatch, names[:5])):
                return None
            header = cls(separator, tuple(itertools.starmap(Column.named, enumerate(names))))
            roles = {column.role for column in header.columns} & {*POSITION, "time"}
            if len(roles) >= (3 if separator == " " else 2) or header.has_whole_records:
                return header
        return None

    @property
    def has_whole_records(self) -> bool:
        """Whether one column holds all that matters."""
        return bool(self.sentence or self.named("_source"))

    @property
    def receivers(self) -> Column | None:
        found = [column for column in self.columns if "receiver" in column.name]
        return min(found, key=lambda column: column.name.strip("_") != "receivers", default=None)

    @property
    def sentence(self) -> Column | None:
        return self.named("_sentence") or (self.receivers and self.named("sentence"))

    def named(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.key == name), None)

    def all(self, role: str) -> list[Column]:
        """The columns with a role, the most trusted first."""
        return sorted((c for c in self.columns if c.role == role), key=lambda column: column.rank)

    def first(self, role: str) -> Column | None:
        return next(iter(self.all(role)), None)

    def lacks(self, what: str) -> BadFile:
        names = ", ".join(column.name for column in self.columns[:12] if column.name)
        more = ", ..." if len(self.columns) > 12 else ""
        return BadFile(f"it looks like a table, with the columns {names}{more}, but {what}")

    def with_units(self, row: list[str]) -> "Header | None":
        """The header with the units in this row, if it is a row of units."""
        units = [cell.strip("()[] ") for cell in row]
        if any(map(_DATA.match, units)) or len(units) < len(self.columns) - 1:
            return None
        known = ("" if cells.is_missing(unit) and unit not in "%°" else unit for unit in units)
        pairs = zip(self.columns, itertools.chain(known, itertools.repeat("")), strict=False)
        return replace(self, columns=tuple(replace(c, unit=c.unit or unit) for c, unit in pairs))


class Table:
    """A header and the rows under it, up to the end of the file or to a different header."""

    def __init__(self, header: Header, lines: Lines) -> None:
        self.header = header
        #: The header that ended the table, once its rows have been read.
        self.following: Header | None = None
        #: The last line, if it has no line end and too few cells, as when power was lost.
        self.cut_off: int | None = None
        self._names = header
        self._lines = lines
        self._taken: list[tuple[int, str]] = []
        rows = self._read()
        first = next((row for row in rows if row[1]), None)
        if first and not header.has_whole_records and (units := header.with_units(first[1])):
            self.header, first = units, None
        self.rows: Iterator[Row] = itertools.chain([first] if first else [], rows)

    def _texts(self) -> Iterator[str]:
        for item in self._lines:
            self._taken.append(item)
            yield item[1]

    def _read(self) -> Iterator[Row]:
        separator, width = self.header.separator, len(self.header.columns)
        try:
            for row in _split(self._texts(), separator):
                taken, self._taken = self._taken, []
                number, line = taken[0]
                if any(text.count(separator) >= max(width - 1, 2) for _, text in taken[2:]):
                    raise BadFile(f"line {number}: a quote is left open; the rest was not read")
                if not any(map(_DATA.match, row)) and (header := Header.find(line)):
                    if header != self._names:
                        self.following = header
                        return
                elif any(row) or not line:
                    if line and len(row) < width and not taken[-1][1].endswith("\n"):
                        self.cut_off = number
                    yield number, row
        except csv.Error as error:
            where = f"line {self._taken[0][0]}"
            raise BadFile(
                f"{where}: {error}; is a quote left open? The rest was not read"
            ) from None


def cell(row: list[str], column: Column | None) -> str:
    return row[column.index] if column and column.index < len(row) else ""

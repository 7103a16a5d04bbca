"""habitat's CSV exports, and our own: a sentence and its receivers in each row."""

import csv
import re
from collections.abc import Iterator

from skyloft.errors import SkyloftError
from skyloft.receivers.calendar import Calendar
from skyloft.receivers.logs import reception
from skyloft.receivers.records import Lines, Record, Unreadable

#: The header row. Whatever stands next to the `_sentence` cell is the separator.
HEADER = re.compile(
    r'(?:^|([,;\t|]))[" ]*(?:_|(?=.*receiver))sentence[" ]*(?:([,;\t|])|$)', re.IGNORECASE
)


def read(lines: Lines, callsign: str | None, calendar: Calendar) -> Iterator[Record]:
    first, header_line = next(lines)
    beside = HEADER.search(header_line)
    separator = (beside and (beside[1] or beside[2])) or ","
    names = next(csv.reader([header_line], delimiter=separator, skipinitialspace=True))
    header = [name.strip().lower().lstrip("_") for name in names]
    if heard := [name for name in header if "receiver" in name]:
        header[header.index(min(heard, key=lambda name: name != "receivers"))] = "receivers"
    if "receivers" not in header and not callsign:
        raise SkyloftError("there is no _receivers column; say who heard these with --callsign")

    rows = csv.reader((line for _, line in lines), delimiter=separator, skipinitialspace=True)
    number = first + 1
    try:
        for cells in rows:
            if any(cell.strip() for cell in cells):
                yield from _row(number, header, cells, callsign, calendar)
            number = first + rows.line_num + 1
    except csv.Error as error:
        yield number, Unreadable(f"{error}; is a quote left open? The rest was not read")


def _row(
    number: int, header: list[str], cells: list[str], callsign: str | None, calendar: Calendar
) -> Iterator[Record]:
    row = dict(zip(header, (cell.strip() for cell in cells), strict=False))
    sentence = row.get("sentence", "")
    heard = [name.strip() for name in row.get("receivers", "").split(",") if name.strip()]
    if sentence.lower() in {"", "_sentence", "sentence"}:  # A row of totals, or a repeated header.
        yield number, None
    elif any(cells[len(header) :]):
        yield number, Unreadable("more cells than the header has; _sentence needs quotes")
    elif "\n" in sentence:
        yield number, Unreadable("the _sentence cell must hold one sentence")
    elif not (heard or callsign):
        yield number, Unreadable("the _receivers cell is empty; name one with --callsign")
    else:
        time = calendar.time_of(sentence, row.get("time", ""))
        for name in heard or [callsign or ""]:
            yield number, reception(sentence, name, time)

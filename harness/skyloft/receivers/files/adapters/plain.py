"""Any table of times and positions, as SD cards and spreadsheets hold them."""

from collections.abc import Iterator

from skyloft.couch import Json
from skyloft.receivers.files.context import Context
from skyloft.receivers.files.records import Records
from skyloft.receivers.files.tables import positions
from skyloft.receivers.files.tables.positions import Point
from skyloft.receivers.files.tables.table import Header, Table
from skyloft.receivers.record import reception
from skyloft.receivers.sondehub import BadRecord


def message(point: Point, callsign: str) -> Json:
    return reception(
        point.payload, point.time, *point.place, callsign=callsign, readings=point.others
    )


def _take_surplus(point: Point, header: Header) -> None:
    """A comment at the end may hold separators. Anywhere else they shift the values."""
    last = header.columns[-1]
    if any(point.cells[last.index + 1 :]):
        if not isinstance(point.others.get(last.label), str):
            raise BadRecord("more cells than the header has; is there a comma inside a value?")
        point.others[last.label] = header.separator.join(point.cells[last.index :])


def read(table: Table, context: Context) -> Records:
    previous: Json = {}

    def convert(point: Point) -> Iterator[Json]:
        nonlocal previous
        _take_surplus(point, table.header)
        # What a payload logged on board, it heard itself.
        found = message(point, context.options.callsign or point.payload)
        if found["data"] == previous.get("data") and found != previous:
            context.notify("of rows with the same time and position, only the first is kept")
        previous = found
        yield found

    return positions.read(table, context, convert)

"""SondeHub's exports: JSON, CSV, and the CSV of its dashboard."""

from collections.abc import Iterator

from skyloft.couch import Json
from skyloft.receivers.files import json_values
from skyloft.receivers.files.adapters import values
from skyloft.receivers.files.context import Context
from skyloft.receivers.files.records import Found, Records, each
from skyloft.receivers.files.tables import positions
from skyloft.receivers.files.tables.positions import Point
from skyloft.receivers.files.tables.table import Header, Table, cell
from skyloft.receivers.sondehub import telemetry


def is_table(header: Header) -> bool:
    return bool(header.named("payload_callsign") and header.named("datetime"))


def record(record: Json, context: Context) -> Iterator[Json]:
    record = values.with_numbers(record)
    if not record.get("uploader_callsign"):
        record["uploader_callsign"] = context.receiver()
    yield telemetry(record)


def table(table: Table, context: Context) -> Records:
    texts = {name: table.header.named(name) for name in values.TEXT}

    def convert(point: Point) -> Iterator[Json]:
        fixed = {"payload_callsign": point.payload, "datetime": point.time.isoformat()}
        place = {"lat": point.latitude or 0, "lon": point.longitude or 0}
        altitude = {"alt": 0 if point.latitude is None else point.altitude}
        kept = {name: text for name, column in texts.items() if (text := cell(point.cells, column))}
        return record(point.by_key | kept | fixed | place | altitude, context)

    return positions.read(table, context, convert, exported=True)


def dashboard(table: Table, context: Context) -> Records:
    """Only `_source` is read. The other columns are rounded, and their times are local."""
    source = table.header.named("_source")

    def convert(row: list[str]) -> Iterator[Found]:
        text = cell(row, source)
        yield from record(json_values.parse(text), context) if "{" in text else [None]

    return each((row for row in table.rows if row[1]), convert)

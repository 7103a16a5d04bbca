"""Messages, habitat's dumps of documents, and its CSV exports and our own."""

from collections.abc import Iterator
from functools import partial

from skyloft.archive.configurations import TYPES
from skyloft.archive.upload import Upload
from skyloft.couch import Json
from skyloft.receivers.files.adapters import plain
from skyloft.receivers.files.context import Context
from skyloft.receivers.files.lines import batches
from skyloft.receivers.files.records import (
    BadFile,
    ConfigurationDoc,
    Found,
    Records,
    document,
    each,
)
from skyloft.receivers.files.sentences import Sentences
from skyloft.receivers.files.tables import positions
from skyloft.receivers.files.tables.positions import Point
from skyloft.receivers.files.tables.spool import Spool
from skyloft.receivers.files.tables.table import Header, Table, cell
from skyloft.receivers.sondehub import BadRecord

_TIMES = ("time_created", "time_uploaded")
_DERIVED = ("elapsed", "ascent_rate")


def value(value: Json, context: Context) -> Iterator[Found]:
    """A message, a document, or a view's row with its document."""
    if "type" not in value and ("doc" in value or "key" in value):
        if "doc" not in value:
            raise BadRecord("the row has no doc; make the dump with include_docs=true")
        if not (isinstance(value := value["doc"], dict) and "type" in value):
            yield None
            return
    kind = value.get("type")
    if kind == "payload_telemetry":
        yield from map(Upload, _sentence_messages(value))
    elif kind in TYPES:
        yield ConfigurationDoc(value)
    elif isinstance(kind, str) and kind.islower():
        yield document(value)
    elif kind == "LISTENER_TELEM" and value.get("time_created"):
        yield document(value | {"type": "listener_telemetry"})
    else:
        yield Upload(value)


def _sentence_messages(doc: Json) -> Iterator[Json]:
    """The messages that would have made this document."""
    data, receivers, parsed = doc.get("data"), doc.get("receivers"), doc.get("parsed")
    if not (isinstance(data, dict) and isinstance(receivers, dict) and receivers):
        raise BadRecord("a payload_telemetry document needs data and receivers")
    for callsign, entry in receivers.items():
        times = {key: entry.get(key) for key in _TIMES} if isinstance(entry, dict) else {}
        heard = {"callsign": callsign, "data": {"_raw": data.get("_raw")}, "metadata": entry}
        yield {"type": "RECEIVED_TELEM", **heard, **times}
    # What a configuration wrote is left for it to write again, or it could never be taken back.
    if isinstance(parsed, dict) and isinstance(written := parsed.get("fields"), list):
        data = {name: field for name, field in data.items() if name not in written}
    if len(data) > 1:
        yield {"type": "TELEM", "data": {"_protocol": "unknown"} | data}


def table(table: Table, context: Context) -> Records:
    """A sentence in each row. In our own export, a row without one is a decoded record."""
    header = table.header
    if not (header.receivers or context.options.callsign):
        raise BadFile("there is no _receivers column; say who heard these with --callsign")
    with Spool() as records:
        for batch in batches(table.rows):
            rows = [row for _, row in batch if _is_sentence(header, row)]
            sentences = Sentences((_sentence(header, row) for row in rows), context)
            for number, row in batch:
                if _is_sentence(header, row):
                    yield from each([(number, row)], partial(_heard, header, sentences, context))
                elif _is_record(header, row):
                    records.add((number, row))
                else:
                    yield number, None
        if records.sample:
            convert = partial(_record, header, context)
            yield from positions.convert(header, records, context, convert, exported=True)


def _is_sentence(header: Header, row: list[str]) -> bool:
    """Not a row of totals, which has a word there."""
    text = cell(row, header.sentence)
    return "$" in text or (text.count(",") > 2 and bool(cell(row, header.receivers)))


def _is_record(header: Header, row: list[str]) -> bool:
    dated = any(letter.isdigit() for letter in cell(row, header.first("time")))
    return dated and bool(header.first("latitude") and cell(row, header.receivers))


def _sentence(header: Header, row: list[str]) -> tuple[str, str]:
    return cell(row, header.sentence), cell(row, header.first("time"))


def _receivers(header: Header, row: list[str], context: Context) -> list[str]:
    names = [name.strip() for name in cell(row, header.receivers).split(",") if name.strip()]
    if not (names or context.options.callsign):
        raise BadRecord("the _receivers cell is empty; name one with --callsign")
    return names or [context.receiver()]


def _heard(header: Header, sentences: Sentences, context: Context, row: list[str]) -> list[Json]:
    text, time = _sentence(header, row)
    if any(row[len(header.columns) :]):
        raise BadRecord("more cells than the header has; _sentence needs quotes")
    if "\n" in text:
        raise BadRecord("the _sentence cell must hold one sentence")
    return sentences.messages(text, time, _receivers(header, row, context))


def _record(header: Header, context: Context, point: Point) -> list[Json]:
    for column in header.columns:
        # The export works these out from the track.
        if column in (header.receivers, header.sentence) or column.name in _DERIVED:
            point.others.pop(column.label, None)
    return [plain.message(point, name) for name in _receivers(header, point.cells, context)]

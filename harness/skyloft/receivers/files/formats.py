"""The formats that `ingest` reads, and telling them apart by their first lines."""

import io
import itertools
import re
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial

from skyloft.couch import Json
from skyloft.receivers.files import json_values, lines
from skyloft.receivers.files.adapters import aprs, chasemapper, habitat, horus, log, plain, sondehub
from skyloft.receivers.files.context import Context
from skyloft.receivers.files.lines import Lines
from skyloft.receivers.files.records import BadFile, Found, Records, each
from skyloft.receivers.files.tables.table import Header, Table
from skyloft.receivers.sondehub import BadRecord

# A format is a line in one of these: how to know it, its adapter, and what it is called. The first
# that fits is used.
LOGS: list[tuple[re.Pattern[str], Callable[[Lines, Context], Records], str]] = [
    (log.MARK, log.read, "a receiver's log"),
    (aprs.MARK, aprs.log, "an APRS log"),
]
TABLES: list[tuple[Callable[[Header], object], Callable[[Table, Context], Records], str]] = [
    (lambda header: header.sentence, habitat.table, "a table with a _sentence column"),
    (lambda header: header.named("_source"), sondehub.dashboard, "a table with a _source column"),
    (sondehub.is_table, sondehub.table, "SondeHub's CSV"),
    (horus.is_table, horus.table, "Horus-GUI's CSV"),
    (aprs.is_direwolf, aprs.direwolf, "Dire Wolf's CSV"),
    (lambda header: True, plain.read, "a table"),
]
OBJECTS: list[tuple[Callable[[Json], object], Callable[[Json, Context], Iterable[Found]]]] = [
    (lambda value: "payload_callsign" in value, sondehub.record),
    (lambda value: "log_type" in value, chasemapper.entry),
    (horus.is_packet, horus.packet),
    (lambda value: True, habitat.value),
]

# Noise can start like JSON, so a file is JSON only once a key of one of those objects is seen.
_KEY = re.compile(
    r'"(?:type|rows|data|log_type|(?:payload_)?callsign|raw|ukhas_str|_sentence)"\s*:'
)
_HEAD_LINES = 200
_OTHERS = {
    r"\$G[A-Z]{4},": "NMEA from a GPS",
    r"^\s*<": "XML or a web page",
    r"[\0-\x08]": "a binary file",
    r'^\s*[\[{]\s*(?:["{\]]|$)': "JSON",
    r"^[-\d].*[,;\t].*[,;\t]": "a table with no header",
    r"[,;\t].*[,;\t]": "a table",
}

Reader = Callable[[Lines, Context], Records]


def read(stream: io.BufferedReader, context: Context) -> Records:
    """Every record in a file. Raises `BadFile` if there is none."""
    rest = lines.read(stream)
    head: deque[tuple[int, str]] = deque(maxlen=_HEAD_LINES)
    reader, name, start, seen = _detect(rest, head)
    kept = [item for item in head if item[0] >= start]
    # Titles and noise are skipped. But in JSON such a line is a broken record.
    broken = [n for n, line in head if n < start and reader is _json and line.lstrip()[0] == "{"]
    yield from ((number, BadRecord("not JSON")) for number in broken)
    yield from itertools.repeat((start, None), seen - len(kept) - len(broken))
    empty = True
    for record in reader(itertools.chain(kept, rest), context):
        empty = empty and record[1] is None
        yield record
    if empty:
        whose = f" of {payload}" if (payload := context.options.payload) else ""
        raise BadFile(f"it looks like {name}, but it holds no sentence or position{whose}")


def _detect(rest: Lines, head: deque[tuple[int, str]]) -> tuple[Reader, str, int, int]:
    """Read into `head` until the format is plain. Gives it, its first line, and the lines read."""
    seen = opened = titled = 0
    header: Header | None = None
    for number, line in rest:
        if not line.strip():
            continue
        head.append((number, line))
        seen += 1
        if json_values.START.match(line) and not (opened and opened >= head[0][0]):
            opened = number
        if opened >= head[0][0] and _KEY.search(line):
            return _json, "JSON", opened, seen
        if header and _is_row(header, line):
            break
        for mark, reader, name in LOGS:
            if mark.search(line):
                return reader, name, number, seen
        if found := Header.find(line):
            header, titled = found, number
            if header.has_whole_records:
                break
    if not header:
        raise BadFile(_describe([line for _, line in head]))
    return partial(_tables, header, titled), _adapter(header)[1], titled, seen


def _is_row(header: Header, line: str) -> bool:
    """A log may have a title that names its fields, so a header counts only with a row under it."""
    start = min(
        (found.start() for mark, _, _ in LOGS if (found := mark.search(line))), default=None
    )
    if start is not None and header.separator == " ":
        return False
    before = line[:start]
    return (
        before.count(header.separator) > 1
        and bool(re.search(r"\d", before))
        and not Header.find(line)
    )


def _adapter(header: Header) -> tuple[Callable[[Table, Context], Records], str]:
    return next((adapter, name) for fits, adapter, name in TABLES if fits(header))


def _tables(first: Header, start: int, rest: Lines, context: Context) -> Records:
    header: Header | None = first
    rest = (item for item in rest if item[0] > start)
    while header:
        table = Table(header, rest)
        yield from _adapter(header)[0](table, context)
        header = table.following


def _json(rest: Lines, context: Context) -> Records:
    def convert(value: Json) -> Iterable[Found]:
        return next(adapter for fits, adapter in OBJECTS if fits(value))(value, context)

    return each(json_values.read(rest), convert)


def _describe(head: list[str]) -> str:
    if not head:
        return "it is empty"
    text = "".join(line[:300] for line in head[:20])
    kind = next((name for form, name in _OTHERS.items() if re.search(form, text, re.M)), "text")
    return (
        f"it looks like {kind} ({head[0].strip()[:60]!r}), but found no sentence, APRS packet or "
        "known JSON record, and no header that names time, latitude, longitude and altitude"
    )

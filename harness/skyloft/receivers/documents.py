"""JSON files: messages one to a line or in a list, and habitat's dumps of documents."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

import ijson
import orjson

from skyloft.archive.upload import Upload
from skyloft.couch import Json
from skyloft.receivers.records import LINE_LIMIT, Lines, Record, Unreadable

START = re.compile(r'\s*(?:\{\s*(?:"|$)|\[\s*(?:\{|\]\s*$|$))')
_ONE_LINE_OBJECT = re.compile(r'\s*\{\s*"')
_DUMP = re.compile(r'\s*\{[^{\[]*"rows"\s*:')
_TIMES = ("time_created", "time_uploaded")
_LISTENER_TYPES = ("listener_telemetry", "listener_information", "listener_info")
_OTHER_TYPES = ("flight", "payload_configuration")

# The streaming parser's memory grows with the square of the depth, so it is stopped early.
_SLICE = 2_000
_MAX_OPEN_BRACKETS = 2_000
_MAX_RECORD = 8_000_000


def is_comment(line: str) -> bool:
    return line.startswith(("#", "//", "```"))


def read(lines: Lines) -> Iterator[Record]:
    head = [next(lines)]
    if head[0][1].strip() == "{":
        head += itertools.islice(lines, 10)
    start = "".join(line[:500] for _, line in head)
    lines = itertools.chain(head, lines)
    if _DUMP.match(start):
        return _stream(lines, "rows.item")
    if _ONE_LINE_OBJECT.match(head[0][1]):
        return _json_lines(lines)
    return _stream(lines, "item" if start.lstrip().startswith("[") else "")


def _json_lines(lines: Lines) -> Iterator[Record]:
    previous = 0
    for number, line in lines:
        if number == previous or not line.strip():
            continue
        previous = number
        if is_comment(line):
            yield number, None
            continue
        if len(line) >= LINE_LIMIT:
            yield number, Unreadable(f"the line is over the limit of {LINE_LIMIT} characters")
            continue
        try:
            value = orjson.loads(line)
        except orjson.JSONDecodeError as error:
            yield number, Unreadable(f"not JSON: {error.msg}")
        else:
            yield from _records(number, value)


def _stream(lines: Lines, path: str) -> Iterator[Record]:
    values = ijson.sendable_list()
    parser = ijson.items_coro(values, path, multiple_values=True)
    number = previous = depth = size = 0
    try:
        for number, line in lines:
            if number != previous and is_comment(line):
                continue
            previous = number
            for offset in range(0, len(line), _SLICE):
                text = line[offset : offset + _SLICE]
                size += len(text)
                depth += text.count("[") + text.count("{") - text.count("]") - text.count("}")
                if depth > _MAX_OPEN_BRACKETS or size > _MAX_RECORD:
                    raise ijson.JSONError("a record is too large or too deeply nested")
                parser.send(text.encode(errors="surrogateescape"))
                for value in values:
                    yield from _records(number, value)
                    depth = size = 0
                values.clear()
        parser.close()
    except (ijson.JSONError, ValueError) as error:
        for value in values:
            yield from _records(number, value)
        cause = error.args[0]
        cause = cause.decode(errors="replace") if isinstance(cause, bytes) else str(error)
        yield number, Unreadable(f"not JSON, or cut off ({cause.splitlines()[0]}); stopped here")


def _records(number: int, value: Any) -> Iterator[Record]:
    if not isinstance(value, dict):
        yield number, Unreadable("a message must be a JSON object")
    elif "type" not in value and ("doc" in value or "key" in value):
        if "doc" not in value:
            yield number, Unreadable("the row has no doc; make the dump with include_docs=true")
        elif isinstance(value["doc"], dict) and "type" in value["doc"]:
            yield from _records(number, value["doc"])
        else:
            yield number, None
    elif value.get("type") == "payload_telemetry":
        yield from ((number, message) for message in _sentence_messages(value))
    elif value.get("type") in _LISTENER_TYPES:
        yield number, Upload(value, "document")
    else:
        yield number, None if value.get("type") in _OTHER_TYPES else value


def _sentence_messages(doc: Json) -> Iterator[Json | Unreadable]:
    """The messages that would have made this document."""
    data, receivers = doc.get("data"), doc.get("receivers")
    if not (isinstance(data, dict) and isinstance(receivers, dict) and receivers):
        yield Unreadable("a payload_telemetry document needs data and receivers")
        return
    for callsign, entry in receivers.items():
        times = {key: entry.get(key) for key in _TIMES} if isinstance(entry, dict) else {}
        heard = {"callsign": callsign, "data": {"_raw": data.get("_raw")}, "metadata": entry}
        yield {"type": "RECEIVED_TELEM", **heard, **times}
    if len(data) > 1:
        yield {"type": "TELEM", "data": {"_protocol": "unknown"} | data}

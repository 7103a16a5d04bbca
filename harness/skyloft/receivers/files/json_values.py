"""The records of a JSON file: one to a line, in a list, or in the rows of a view's reply."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import ijson

from skyloft.receivers.files.lines import LINE_LIMIT, Lines
from skyloft.receivers.sondehub import BadRecord

#: A line that JSON may start on. Radio noise can look like it too.
START = re.compile(r'\s*(?:\{\s*(?:"|$)|\[\s*(?:\{|\]\s*$|$))')
_ONE_LINE_OBJECT = re.compile(r'\s*\{\s*"(?:.*\}|.*[^\s,\[{]\s*$)')
_DUMP = re.compile(r'\s*\{[^{\[]*"rows"\s*:')

# The streaming parser's memory grows with the square of the depth, so it is stopped early.
_SLICE = 2_000
_MAX_OPEN_BRACKETS = 2_000
_MAX_RECORD = 8_000_000

Values = Iterator[tuple[int, dict[str, Any] | BadRecord | None]]


def is_comment(line: str) -> bool:
    return line.startswith(("#", "//", "```"))


def parse(text: str) -> dict[str, Any]:
    """One object. Python programs write a bare NaN, which only this parser takes."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadRecord(f"not JSON: {getattr(error, 'msg', 'too large or too deep')}") from None
    if isinstance(found := _object(value), BadRecord):
        raise found
    return found


def read(lines: Lines) -> Values:
    lines = (item for item in lines if item[1])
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


def _object(value: Any) -> dict[str, Any] | BadRecord:
    return value if isinstance(value, dict) else BadRecord("a message must be a JSON object")


def _json_lines(lines: Lines) -> Values:
    previous = 0
    for number, line in lines:
        if number == previous or not line.strip():
            continue
        previous = number
        if is_comment(line):
            yield number, None
        elif len(line) >= LINE_LIMIT:
            yield number, BadRecord(f"the line is over the limit of {LINE_LIMIT} characters")
        else:
            try:
                yield number, parse(line.rstrip(", \t\n"))
            except BadRecord as error:
                yield number, error


def _stream(lines: Lines, path: str) -> Values:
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
                    yield number, _object(value)
                    depth = size = 0
                values.clear()
        parser.close()
    except (ijson.JSONError, ValueError) as error:
        yield from ((number, _object(value)) for value in values)
        cause = error.args[0]
        cause = cause.decode(errors="replace") if isinstance(cause, bytes) else str(error)
        yield number, BadRecord(f"not JSON, or cut off ({cause.splitlines()[0]}); stopped here")

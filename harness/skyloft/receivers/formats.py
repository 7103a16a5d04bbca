"""Telling a file's format from its first line that means anything."""

import io
import itertools
from collections.abc import Iterator

import webencodings

from skyloft.errors import SkyloftError
from skyloft.receivers import documents, logs, tables
from skyloft.receivers.calendar import Calendar
from skyloft.receivers.records import LINE_LIMIT, Lines, Record, Unreadable


def read(stream: io.BufferedReader, callsign: str | None, calendar: Calendar) -> Iterator[Record]:
    """Every record in a file, each as soon as its line has arrived."""
    lines = _lines(stream)
    noise = 0
    # Titles and noise are skipped. But in JSON such a line is a broken record.
    suspects: list[int] = []
    for number, line in lines:
        rest = itertools.chain([(number, line)], lines)
        if documents.START.match(line):
            yield from ((suspect, Unreadable("not JSON")) for suspect in suspects)
            noise -= len(suspects)
            records = documents.read(rest)
        elif tables.HEADER.search(line):
            records = tables.read(rest, callsign, calendar)
        elif logs.SENTENCE.search(line):
            records = logs.read(rest, callsign, calendar)
        else:
            if line.strip():
                noise += 1
                suspects += [number] if noise <= 100 and not documents.is_comment(line) else []
            continue
        yield from itertools.repeat((number, None), noise)
        yield from records
        return
    if noise and not callsign:
        raise SkyloftError("found no sentence, JSON or _sentence column; is it the right file?")
    yield from itertools.repeat((0, None), noise)


def _lines(stream: io.BufferedReader) -> Lines:
    _, encoding = webencodings.decode(stream.peek(3)[:3], "utf-8")
    # Radio noise is not UTF-8, and a sentence is stored with the very bytes that were heard.
    text = io.TextIOWrapper(stream, encoding.codec_info.name, errors="surrogateescape")
    number = 1
    while line := text.readline(LINE_LIMIT):
        yield number, line.lstrip("\ufeff")
        number += line.endswith("\n")

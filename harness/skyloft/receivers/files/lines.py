"""A stream of bytes as numbered lines, each given as soon as it has arrived."""

import gzip
import io
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

import webencodings

from skyloft.receivers.files.records import BadFile

T = TypeVar("T", bound=Sized)

#: A line's number and text. A line longer than `LINE_LIMIT` comes in pieces under one number.
#: An empty text is no line, but a pause: the next one may be a long time coming.
Lines = Iterator[tuple[int, str]]
LINE_LIMIT = 1_000_000
CHUNK = 65_536

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read(stream: io.BufferedReader) -> Lines:
    start = stream.peek(4)
    if start.startswith(_WORKBOOKS):
        raise BadFile("it looks like a workbook or a zip file; save the table as CSV, or unpack it")
    source = gzip.GzipFile(fileobj=stream) if start.startswith(b"\x1f\x8b\x08") else stream
    # Radio noise is not UTF-8, and a sentence is stored with the very bytes that were heard.
    decoder = webencodings.IncrementalDecoder("utf-8", errors="surrogateescape")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    number, rest, ended = 1, "", False
    while not ended:
        chunk = source.read1(CHUNK)
        ended = not chunk
        *whole, rest = (rest + newlines.decode(decoder.decode(chunk, ended), ended)).split("\n")
        for line in whole:
            yield number, line.lstrip("\ufeff") + "\n"
            number += 1
        if ended or len(rest) >= LINE_LIMIT:
            yield number, rest.lstrip("\ufeff")
            rest = ""
        yield number, ""


def batches(items: Iterable[tuple[int, T]]) -> Iterator[list[tuple[int, T]]]:
    """The lines or rows between one pause and the next."""
    batch: list[tuple[int, T]] = []
    for item in items:
        if len(item[1]):
            batch.append(item)
        elif batch:
            yield batch
            batch = []
    if batch:
        yield batch

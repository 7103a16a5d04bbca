"""The backup file: gzip of JSON Lines.

The first line is `{"skyloft_backup": 1, "server": <its uuid>}`, and the last is
`{"end": <number of records>}`. A record is `{"in": <a database, or "accounts">, "doc": ...,
"crc": <CRC-32 of the document as written>}`. gzip's own checksum vouches for a whole file. A file
that is cut off has lost that, and there the records' checksums stand in, if it has them.
"""

import gzip
import itertools
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any

import orjson

from skyloft.couch import Json

FORMAT = 1
_LINE_BYTES = 64_000_000
_BATCH = 400
_BATCH_BYTES = 8_000_000
_UNREADABLE = (gzip.BadGzipFile, zlib.error, ValueError, KeyError, TypeError)

#: Documents, and the place that they belong in.
Batch = tuple[str, list[Json]]


@dataclass
class Survey:
    """What reading a file through has shown. The counts are of what came before any fault."""

    server: str | None = None
    counts: Counter[str] = field(default_factory=Counter)
    cut_off: bool = False
    #: Why nothing in the file can be trusted.
    damage: str | None = None


def write(file: IO[bytes], server: str | None, batches: Iterable[Batch]) -> Counter[str]:
    counts: Counter[str] = Counter()
    with gzip.GzipFile("", "wb", 3, file) as packed:
        packed.write(_line({"skyloft_backup": FORMAT, "server": server}))
        for place, docs in batches:
            packed.write(b"".join(_line({"in": place, "doc": d, "crc": _crc(d)}) for d in docs))
            counts[place] += len(docs)
        packed.write(_line({"end": counts.total()}))
    return counts


def survey(file: IO[bytes], places: Collection[str]) -> Survey:
    found, altered = Survey(), False
    try:
        lines = _lines(file)
        header, _ = next(lines)
        if header["skyloft_backup"] != FORMAT:
            return Survey(damage="was made by a newer skyloft; upgrade this one")
        found.server = header.get("server")
        for record, _ in lines:
            if record == {"end": found.counts.total()}:
                if next(lines, None):  # Reading on also makes gzip check its checksum.
                    raise ValueError
                return found
            if record["in"] not in places or not record["doc"]["_id"]:
                raise ValueError
            altered |= "crc" in record and record["crc"] != _crc(record["doc"])
            found.counts[record["in"]] += 1
        raise EOFError
    except (EOFError, StopIteration):
        found.cut_off = not altered
    except _UNREADABLE:
        pass
    found.damage = None if found.cut_off else "is damaged, or is not a skyloft backup"
    return found


def batches(file: IO[bytes], count: int) -> Iterator[Batch]:
    """The first `count` records of a file that has been surveyed."""
    place, size = "", 0
    docs: list[Json] = []
    for record, length in itertools.islice(_lines(file), 1, count + 1):
        if docs and (record["in"] != place or len(docs) == _BATCH or size > _BATCH_BYTES):
            yield place, docs
            docs, size = [], 0
        place, size = record["in"], size + length
        docs.append(record["doc"])
    if docs:
        yield place, docs


def _lines(file: IO[bytes]) -> Iterator[tuple[Any, int]]:
    file.seek(0)
    with gzip.GzipFile(mode="rb", fileobj=file) as packed:
        while line := packed.readline(_LINE_BYTES):
            if len(line) < _LINE_BYTES and not line.endswith(b"\n"):
                raise EOFError
            yield orjson.loads(line), len(line)


def _line(value: Json) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)


def _crc(doc: Json) -> int:
    return zlib.crc32(orjson.dumps(doc))

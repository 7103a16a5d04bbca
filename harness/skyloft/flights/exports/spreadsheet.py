"""CSV, with a column for every parsed field."""

import csv
import io
import itertools
import tempfile
from collections.abc import Iterator
from typing import Any

import orjson

from skyloft.archive.records import sentence_text
from skyloft.flights.exports.track import Track, rfc3339

_FIXED = ("time", "latitude", "longitude", "altitude", "receivers", "_sentence")


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list | bool):
        return orjson.dumps(value).decode()
    if isinstance(value, str) and value.lstrip()[:1] in {"=", "+", "-", "@"}:
        return f"'{value}"  # Or a spreadsheet would run it as a formula.
    return value


def write(track: Track) -> Iterator[str]:
    # The header needs every field's name, so the rows wait in a file until all have been seen.
    with tempfile.TemporaryFile() as spool:
        columns = dict.fromkeys(_FIXED)
        for point in track.points(data=True):
            data = point.data or {}
            row = {name: value for name, value in data.items() if name != "_raw"}
            fixed = (rfc3339(point.time), point.latitude, point.longitude, point.altitude)
            heard = (", ".join(point.receivers), sentence_text(data))
            row.update(zip(_FIXED, fixed + heard, strict=True))
            columns.update(dict.fromkeys(row))
            spool.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
        spool.seek(0)

        rows = (map(orjson.loads(line).get, columns) for line in spool)
        text = io.StringIO()
        writer = csv.writer(text)
        for cells in itertools.chain([columns], rows):
            writer.writerow(map(_cell, cells))
            yield text.getvalue()
            text.seek(0)
            text.truncate()

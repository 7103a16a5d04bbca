"""CSV: a row for every transmission, with or without a fix, and a column for every sensor."""

import bisect
import csv
import io
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import orjson

from skyloft.archive.configurations import Configurations
from skyloft.flights.exports.track import Track
from skyloft.flights.records import Reading
from skyloft.times import rfc3339, to_milliseconds

_FIRST = ["time", "latitude", "longitude", "altitude", "receivers", "elapsed", "ascent_rate"]
_LAST = ["left_out", "payload", "_sentence"]
_FORMULA = ("=", "+", "-", "@")


def write(track: Track) -> Iterator[str]:
    stretches = list(_stretches(track))
    names = dict.fromkeys(name for _, columns, _ in stretches for name in columns.values())
    sensors = [name for name in names if not name.startswith("_")]
    raw = [name for name in names if name.startswith("_")]
    last = _LAST if track.all else _LAST[1:]
    header = [*_FIRST, *sensors, *last, *raw]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, header))
    for zero, columns, readings in stretches:
        places = {field: header.index(name) for field, name in columns.items()}
        before, after = [None] * len(sensors), [None] * len(raw)
        for reading in readings:
            ending = [reading.left_out, _cell(track.payload), _cell(reading.text)][-len(last) :]
            row = [*_beginning(reading, zero, track.all), *before, *ending, *after]
            for field, value in reading.fields.items():
                row[places[field]] = _cell(value)
            writer.writerow(row)
    yield text.getvalue()


def _stretches(track: Track) -> Iterator[tuple[datetime, dict[str, str], list[Reading]]]:
    """For each flight: the moment that time is counted from, its fields' columns, and its rows."""
    # A position that was left out takes its row with it, unless the sensors had something to say.
    readings = [
        reading
        for reading in track.archive.readings(track.payload, track.start, track.end)
        if track.all or not reading.left_out or reading.fields
    ]
    starts = [bisect.bisect_left(readings, f.since, key=lambda r: r.time) for f in track.flights]
    zeros = [flight.began for flight in track.flights]
    configurations = Configurations(track.archive.database)
    cuts = [0, *starts[1:], len(readings)]
    for number in range(len(cuts) - 1):
        if some := readings[cuts[number] : cuts[number + 1]]:
            units = configurations.units(track.payload, to_milliseconds(some[-1].time))
            found = dict.fromkeys(field for reading in some for field in reading.fields)
            fields = [field for field in units if field in found] + list(found)
            columns = {field: _column(field, units.get(field)) for field in fields}
            yield zeros[number] if zeros else some[0].time, columns, some


def _column(field: str, unit: str | None) -> str:
    if unit:
        return f"{field} ({unit})"
    return f"{field} (sensor)" if field in _FIRST + _LAST else field


def _beginning(reading: Reading, zero: datetime, all: bool) -> list[Any]:
    place: tuple[float | None, ...] = (reading.latitude, reading.longitude, reading.altitude)
    elapsed = round((reading.time - zero).total_seconds(), 3)
    return [
        rfc3339(reading.time),
        *(place if all or not reading.left_out else (None, None, None)),
        _cell(", ".join(reading.receivers)),
        int(elapsed) if elapsed.is_integer() else elapsed,
        None if reading.ascent_rate is None else round(reading.ascent_rate, 2),
    ]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        # Or a spreadsheet would run it as a formula.
        return f"'{value}" if value.lstrip().startswith(_FORMULA) else value
    return orjson.dumps(value).decode() if isinstance(value, list | bool) else value

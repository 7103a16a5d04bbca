"""Making one transmission of all the documents that hold it.

Listeners' programs end a sentence differently, and some send a decoded record in its place.
"""

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

from skyloft.couch import Json
from skyloft.flights.records import Signal
from skyloft.policy import fold

# In milliseconds. A sentence with no time of its own is dated by listeners, whose clocks differ.
CLOCKS = 300_000
# In degrees: how much a record may have rounded a position.
ROUNDING = 1.1e-4


class Transmission(NamedTuple):
    """One row of the readings view, or several made one. `time` is in Unix milliseconds."""

    time: int
    count: int  # type: ignore[assignment]
    latitude: float | None
    longitude: float | None
    altitude: float | None
    receivers: tuple[str, ...]
    signals: dict[str, Signal] | None
    fields: dict[str, Any]
    text: str
    id: str
    #: The rows, if there are several.
    parts: tuple["Transmission", ...] = ()

    @property
    def rows(self) -> tuple["Transmission", ...]:
        return self.parts or (self,)


@functools.lru_cache(maxsize=4_096)
def once_each(callsigns: tuple[str, ...]) -> tuple[str, ...]:
    """One spelling of each. Being remembered, the same few tuples serve for a whole flight."""
    spellings: dict[str, str] = {}
    for callsign in callsigns:
        spellings[fold(callsign)] = min(callsign, spellings.get(fold(callsign), callsign))
    return tuple(spellings.values())


def from_row(row: Json) -> Transmission:
    _, time, count = row["key"]
    latitude, longitude, altitude, callsigns, signals, fields, text = row["value"]
    if signals:
        signals = {c: tuple(s) for c, s in zip(callsigns, signals, strict=True) if s}
    receivers = once_each(tuple(callsigns))
    return Transmission(
        time, count, latitude, longitude, altitude, receivers, signals, fields, text, row["id"]
    )


def order(row: Transmission) -> tuple[int, int, str]:
    """The view's own order."""
    return row.time, row.count, row.id


def merge(rows: Iterable[Transmission]) -> list[Transmission]:
    """`rows` are in order. Each joins a transmission that began at most `CLOCKS` before it."""
    merged: list[Transmission] = []
    by_text: dict[str, int] = {}
    second, first = None, 0
    records = False
    for row in rows:
        if row.time // 1000 != second:
            second, first, records = row.time // 1000, len(merged), False
        text = _essence(row.text)
        records = records or not text
        index = by_text.get(text) if text else None
        if index is not None and row.time - merged[index].time > CLOCKS:
            index = None
        if index is None and records:
            others = range(first, min(len(merged), first + 100))
            index = next((n for n in others if _is_record_of(merged[n], row)), None)
        if index is None:
            index = len(merged)
            merged.append(row)
        else:
            merged[index] = _joined((*merged[index].rows, row))
        by_text[text] = index
    return merged


def _essence(text: str) -> str:
    """A sentence without its `$` signs, the noise before them, or its checksum's spelling."""
    body, star, _ = text.rpartition("*")
    return (body if star else text).rpartition("$$")[2].lstrip("$") or text


def _is_record_of(one: Transmission, other: Transmission) -> bool:
    """For two in one second. Two sentences that differ are two transmissions, however close."""
    if (one.text and other.text) or (one.time != other.time and _one_ear(one, other)):
        return False
    if one.latitude is None or other.latitude is None:
        return one.latitude == other.latitude
    east = ((one.longitude or 0) - (other.longitude or 0) + 180) % 360 - 180
    return abs(one.latitude - other.latitude) <= ROUNDING and abs(east) <= ROUNDING


def _one_ear(one: Transmission, other: Transmission) -> bool:
    """A listener that gives two times within a second heard two transmissions."""
    return not (one.text or other.text or set(one.receivers).isdisjoint(other.receivers))


def _joined(rows: tuple[Transmission, ...]) -> Transmission:
    """A sentence's own position is believed before a record's, and a parsed one before either."""
    best = sorted(rows, key=lambda r: (r.latitude is None, "_protocol" not in r.fields, not r.text))
    named = [row for row in best if "_protocol" in row.fields]
    fields = {name: value for row in reversed(best) for name, value in row.fields.items()}
    if named:
        numbered = [name for name in fields if name.startswith("field_")]
        for name in (name for name in numbered if name not in named[0].fields):
            del fields[name]
    receivers = once_each(tuple(callsign for row in rows for callsign in row.receivers))
    spelling = {fold(callsign): callsign for callsign in receivers}
    signals = {spelling[fold(c)]: s for row in best[::-1] for c, s in (row.signals or {}).items()}
    return best[0]._replace(
        time=rows[0].time,
        count=max(row.count for row in rows),
        altitude=next((row.altitude for row in best if row.altitude is not None), None),
        receivers=receivers,
        signals=signals or None,
        fields=fields,
        text=next((row.text for row in best if row.text), ""),
        parts=rows,
    )

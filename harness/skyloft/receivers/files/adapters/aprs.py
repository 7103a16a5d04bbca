"""APRS: packets a line, as aprs.fi, Dire Wolf and TNCs show them, and Dire Wolf's CSV log."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import aprslib
from cachetools import LRUCache

from skyloft.couch import Json
from skyloft.policy import fold
from skyloft.receivers import sondehub
from skyloft.receivers.files import sentences, times
from skyloft.receivers.files.calendar import nearest
from skyloft.receivers.files.context import Context
from skyloft.receivers.files.lines import Lines
from skyloft.receivers.files.records import Records, each
from skyloft.receivers.files.tables import positions
from skyloft.receivers.files.tables.columns import POSITION
from skyloft.receivers.files.tables.positions import Point
from skyloft.receivers.files.tables.table import Header, Table
from skyloft.receivers.record import reception
from skyloft.receivers.sondehub import BadRecord, number_of

MARK = re.compile(r"(?<![\w-])[A-Za-z0-9-]{2,9}>[A-Z0-9-]{2,9}(?:,[\w*-]{1,10}){0,12}:(?=\S)")
# aprs.fi adds its remarks in brackets, and Dire Wolf spells out control characters.
_REMARK = re.compile(r"\s\[[A-Z][^\[\]]* [^\[\]]*\]$")
_SPELLED = re.compile(r"<0x([0-9a-f]{2})>")
_KNOT = 1.852
# Digipeaters repeat a packet within this time.
_ECHO = timedelta(seconds=45)


class _Sent(NamedTuple):
    time: datetime
    route: str
    altitude: float


class _Packets:
    """Makes messages of packets. One that came by several routes keeps its first time."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._sent: LRUCache[tuple[str, str], _Sent] = LRUCache(5_000)
        self._altitudes: LRUCache[str, float] = LRUCache(5_000)

    def wanted(self, name: str) -> bool:
        payload = self._context.options.payload
        return not payload or fold(name) == fold(payload)

    def first_heard(self, name: str, body: str, sent: _Sent) -> datetime:
        first = self._sent.get((name, body))
        if first and first.route != sent.route:
            moved_on = abs(self._altitudes.get(name, sent.altitude) - sent.altitude) > 100
            if moved_on or abs(sent.time - first.time) < _ECHO:
                return first.time
        self._sent[name, body] = sent
        self._altitudes[name] = sent.altitude
        return sent.time

    def message(self, name: str, time: datetime, heard: datetime | None, packet: Json) -> Json:
        altitude, speed = packet.get("altitude"), packet.get("speed")
        telemetry = packet.get("telemetry", {}).get("vals", ())
        readings = {
            "heading": packet.get("course"),
            "speed": speed and round(speed, 1),
            "comment": packet.get("comment", "").encode(errors="replace").decode(),
            **{f"telemetry_{n}": value for n, value in enumerate(telemetry, 1)},
        }
        return reception(
            name,
            time,
            round(number_of(packet, "latitude", 90), 5),
            round(number_of(packet, "longitude", 180), 5),
            altitude and round(altitude, 1),
            callsign=packet.get("via") or self._context.receiver(),
            heard=heard,
            readings=sondehub.sensors(readings),
            signal={"modulation": "APRS"},
        )


def log(lines: Lines, context: Context) -> Records:
    packets = _Packets(context)

    def convert(line: str) -> Iterator[Json | None]:
        mark = MARK.search(line, 0, 400)
        packet = _parse(line[mark.start() :]) if mark else {}
        name = str(packet.get("object_name") or packet.get("from")).strip()
        if not (
            mark and (packet.get("latitude") or packet.get("longitude")) and packets.wanted(name)
        ):
            yield None
            return
        time, heard = _times(packet, times.stamp(line[: mark.start()]), context)
        if time == heard:
            route, _, body = packet["raw"].partition(":")
            time = packets.first_heard(name, body, _Sent(time, route, packet.get("altitude", 0)))
        yield packets.message(name, time, heard, packet)

    return each((item for item in lines if item[1].strip()), convert)


def _parse(text: str) -> Json:
    """Nothing, for the many kinds of packet that hold no position and for garbled ones."""
    text = _REMARK.sub("", text[:600].replace("\xa0", " ").rstrip())
    text = _SPELLED.sub(lambda code: chr(int(code[1], 16)), text).rstrip()
    try:
        packet: Json = aprslib.parse(text)
    except Exception:  # The library lets errors of many types out.
        return {}
    if inner := packet.get("subpacket"):
        return {**inner, "via": packet["via"] or packet["from"]}
    # A station that sent its packet straight to the internet was heard by nobody.
    return packet | {"via": packet["from"]} if "qAC" in packet["path"] else packet


def _times(
    packet: Json, stamp: times.Written | None, context: Context
) -> tuple[datetime, datetime | None]:
    """When a packet was sent, and heard. The library's own time takes today for the date."""
    own = packet.get("raw_timestamp", "")
    if (of_day := _of_day(own, stamp)) is None:
        heard = _stamped(stamp, context)
        return heard, heard
    if known := sentences.heard(stamp, of_day, packet["longitude"], context):
        return datetime.fromtimestamp(nearest(of_day, known.timestamp()), UTC), known
    time = context.calendar.of_record(of_day)
    days = (time + timedelta(days) for days in range(-1, 31) if own.endswith("z"))
    return next((day for day in days if day.day == int(own[:2])), time), None


def _of_day(own: str, stamp: times.Written | None) -> float | None:
    """From HHMMSSh, or from DDHHMMz unless it is stale, as it often is."""
    if own.endswith("h"):
        return times.of_day(own[:2], own[2:4], own[4:6])
    of_day = times.of_day(own[2:4], own[4:6], "0") if own.endswith("z") else None
    # Time zones differ by whole quarters of an hour.
    return (
        None if of_day is None or (stamp and (stamp.of_day - of_day + 30) % 900 > 150) else of_day
    )


def _stamped(stamp: times.Written | None, context: Context) -> datetime:
    if stamp:
        zone = context.zones.needed(stamp.zone)
        if day := context.dates.read(stamp.day):
            return stamp.on(day, zone)
        return context.calendar.of_record(stamp.of_day).replace(tzinfo=zone)
    if context.calendar.live:
        return datetime.now(UTC).replace(microsecond=0)
    raise BadRecord("neither the packet nor its line has a time; save the log with time stamps")


def is_direwolf(header: Header) -> bool:
    return all(header.named(name) for name in ("utime", "source", "heard", "latitude"))


def direwolf(table: Table, context: Context) -> Records:
    """Its speeds are in knots."""
    packets = _Packets(context)
    name = table.header.named("name") or table.header.named("source")
    columns = tuple(replace(c, role="payload") if c is name else c for c in table.header.columns)
    table.header = replace(table.header, columns=columns)

    def convert(point: Point) -> Iterator[Json | None]:
        if point.latitude is None or not packets.wanted(point.payload):
            yield None
            return
        course, knots = (point.others.get(key) for key in ("course", "speed"))
        packet: Json = dict(zip(POSITION, point.place, strict=True))
        packet |= {"course": course, "comment": str(point.others.get("comment", ""))}
        packet["speed"] = knots * _KNOT if sondehub.is_number(knots) else None
        sent = _Sent(point.time, str(point.others.get("heard")), point.altitude or 0)
        time = packets.first_heard(point.payload, str(packet), sent)
        yield packets.message(point.payload, time, point.time, packet)

    return positions.read(table, context, convert, exported=True)

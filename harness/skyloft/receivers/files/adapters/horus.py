"""Horus-GUI's CSV and JSON, and the lines that horusdemodlib logs for Horus Binary v3."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from skyloft.couch import Json
from skyloft.receivers import sondehub
from skyloft.receivers.files import sentences, times
from skyloft.receivers.files.adapters import values
from skyloft.receivers.files.calendar import nearest
from skyloft.receivers.files.context import Context
from skyloft.receivers.files.records import Records
from skyloft.receivers.files.tables import cells, positions
from skyloft.receivers.files.tables.positions import Point
from skyloft.receivers.files.tables.table import Header, Table
from skyloft.receivers.record import reception
from skyloft.receivers.sondehub import BadRecord, number_of, text_of

_FIRST = ("time", "callsign", "latitude", "longitude", "altitude")
_ITS_OWN = {"snr", "raw", "modulation", "sequence_number"}
_NOT_SENSORS = {
    *_FIRST,
    *_ITS_OWN,
    *("baud_rate", "crc_ok", "f_centre", "modulation_detail", "payload_id", "tone_spacing"),
    *("ukhas_str", "custom_field_names", "packet_format", "rssi", "altitudeMeters"),
}
# Each of v3's sensors: its name in the other formats, and what it is divided by.
_V3_SENSORS = {
    "gnssSatellitesVisible": ("sats", 1),
    "velocityHorizontalKilometersPerHour": ("speed", 1),
    "ascentRateCentimetersPerSecond": ("ascent_rate", 100),
    "pressurehPa-x10": ("ext_pressure", 10),
    "humidityPercentage": ("ext_humidity", 1),
    "gnssPowerSaveState": ("gnss_power_save_state", 1),
    "customData": ("custom_data", 1),
}
_V3_TEMPERATURES = {
    "internal": "temp",
    "external": "ext_temperature",
    "custom1": "temperature_custom_1",
    "custom2": "temperature_custom_2",
}
_V3_NO_ALTITUDE = -1000


def is_table(header: Header) -> bool:
    names = {column.key for column in header.columns}
    in_order = tuple(column.key for column in header.columns[:5]) == _FIRST
    return names >= set(_FIRST) and bool(names & (_ITS_OWN if in_order else {"modulation"}))


def is_packet(record: Json) -> bool:
    return "type" not in record and record.keys() >= {"time", "callsign", "latitude"}


def table(table: Table, context: Context) -> Records:
    names = [column.key for column in table.header.columns]
    modulation: list[str] = []

    def convert(point: Point) -> Iterator[Json]:
        if "modulation" in names and not modulation:
            modulation.extend(point.cells[names.index("modulation") :][:1])
        packet = _named(point, names, modulation)
        if packet is None:
            context.notify("some rows do not fit the header, so only their positions are kept")
            packet = {"raw": next(filter(sondehub.sentence_in, point.cells), "")}
        yield _message(point.payload, point.time, point.place, packet, context)

    return positions.read(table, context, convert, exported=True)


def _named(point: Point, names: list[str], modulation: list[str]) -> Json | None:
    """A row's values. Each row is in the order of its own keys, which the header may not have."""
    row = point.cells
    filled = max(index for index, text in enumerate(row) if text) + 1
    # The frequency is the key that comes and goes.
    for keys in (names, [*names[:5], *sorted({*names[5:]} ^ {"f_centre"})]):
        texts = dict(zip(keys, row, strict=False))
        same = texts.get("modulation") in modulation if modulation else keys is names
        if same and filled <= len(keys) <= len(row):
            found = point.by_key if keys is names else {k: cells.value(t) for k, t in texts.items()}
            return found | {"raw": texts.get("raw")}
    return None


def packet(record: Json, context: Context) -> Iterator[Json | None]:
    record = values.with_numbers(record)
    payload, written = text_of(record, "callsign"), times.split(text_of(record, "time"))
    if not written:
        raise BadRecord("time must be a time of day, such as 12:00:00")
    latitude = number_of(record, "latitude", 90)
    longitude = number_of(record, "longitude", 180)
    altitude = number_of(record, "altitude") if "altitude" in record else None
    if day := context.dates.read(written.day):
        time: datetime | None = written.on(day, context.zones.needed(written.zone))
    elif latitude or longitude:
        time = context.calendar.of_record(written.of_day, payload, _count(record) or 0)
    else:
        time = context.calendar.without_fix(written.of_day)
    place = (latitude, longitude, altitude)
    yield _message(payload, time, place, record, context) if time else None


def _count(packet: Json, key: str = "sequence_number") -> int | None:
    return int(count) if sondehub.is_number(count := packet.get(key)) else None


def _message(
    payload: str,
    time: datetime,
    place: tuple[float | None, float | None, float | None],
    packet: Json,
    context: Context,
) -> Json:
    texts = (str(packet.get(key)) for key in ("ukhas_str", "raw"))
    return reception(
        payload,
        time,
        *place,
        callsign=context.receiver(),
        sentence=next(filter(None, map(sondehub.sentence_in, texts)), None),
        count=_count(packet),
        readings=sondehub.sensors({k: v for k, v in packet.items() if k not in _NOT_SENSORS}),
        signal=sondehub.signal(packet | {"frequency": packet.get("f_centre")}),
    )


def v3(packet: Json, before: str, context: Context) -> Json | None:
    """None if the payload did not know the time. `before` may hold a time stamp."""
    packet = values.with_numbers(packet)
    payload, count = text_of(packet, "payloadCallsign"), _count(packet, "sequenceNumber")
    of_day = number_of(packet, "timeOfDaySeconds", times.DAY)
    latitude = number_of(packet, "latitude", 9_000_000) / 1e5
    longitude = number_of(packet, "longitude", 18_000_000) / 1e5
    altitude = number_of({"altitudeMeters": _V3_NO_ALTITUDE} | packet, "altitudeMeters")
    if of_day < 0:
        return None
    if not (latitude or longitude):
        time = context.calendar.without_fix(of_day)
    elif heard := sentences.heard(times.stamp(before), of_day, longitude, context):
        time = datetime.fromtimestamp(nearest(of_day, heard.timestamp()), UTC)
    else:
        time = context.calendar.of_record(of_day % times.DAY, payload, count or 0)
    if not time:
        return None
    return reception(
        payload,
        time,
        latitude,
        longitude,
        None if altitude == _V3_NO_ALTITUDE else altitude,
        callsign=context.receiver(),
        count=count,
        readings=sondehub.sensors(dict(_v3_sensors(packet))),
    )


def _v3_sensors(packet: Json) -> Iterator[tuple[str, Any]]:
    """Named and scaled as horusdemodlib uploads them."""
    for key, (name, divisor) in _V3_SENSORS.items():
        yield name, _divided(packet.get(key), divisor)
    for key, value in _items(packet.get("temperatureCelsius-x10")):
        yield _V3_TEMPERATURES.get(key, f"temperature_{key}"), _divided(value, 10)
    for key, value in _items(packet.get("milliVolts")):
        yield f"{key}_voltage", _divided(value, 1000)
    for index, value in _items(packet.get("counts")):
        yield f"count_{index}", value
    for index, sensor in _items(packet.get("extraSensors")):
        parts = dict(_items(sensor))
        name = f"{parts.get('name', 'unknown')}_{index}"
        found = dict(_items(parts.get("values"))).get(1)
        yield name, found
        yield from ((f"{name}_{key}", value) for key, value in _items(found))


def _items(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list) else []


def _divided(value: Any, divisor: int) -> Any:
    return value / divisor if divisor > 1 and sondehub.is_number(value) else value

"""SondeHub's telemetry records and stations, as messages.

Its names for sensors are the ones that every source of records uses, so that a flight has one
column for its battery however it was heard.
"""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, TypeGuard

import orjson

from skyloft.couch import Json
from skyloft.errors import SkyloftError
from skyloft.receivers.record import reception
from skyloft.times import aware

#: What other programs call a sensor, and SondeHub's name for it.
SENSOR_NAMES = {
    "batt_voltage": "batt",
    "battery_voltage": "batt",
    "humdity": "humidity",
    "satellites": "sats",
    "temperature": "temp",
}
# Facts about the reception that are kept as they come. Any key not named here is a sensor.
_FACTS = ("modulation", "modulation_detail", "software_name", "software_version")
_MEASURES = ("snr", "rssi", "baud_rate", "tone_spacing")
_NOT_SENSORS = {
    *_FACTS,
    *_MEASURES,
    *("payload_callsign", "datetime", "lat", "lon", "alt", "frame", "raw", "frequency"),
    *("time_received", "historical", "upload_time", "user-agent", "position", "telemetry_hidden"),
}
_STATION_FACTS = {
    "uploader_radio": "radio",
    "uploader_antenna": "antenna",
    "software_name": "software_name",
    "software_version": "software_version",
}
_UNKNOWN_SIGNAL = -999
_EXACT = 2**53


class BadRecord(SkyloftError):
    """A record that cannot be stored. The text names the field."""


def is_number(value: object) -> TypeGuard[float]:
    """Whether it is a number that the archive can keep, which NaN and true are not."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < _EXACT


def sensors(values: Mapping[str, Any]) -> Json:
    """Those values that are readings, under SondeHub's names."""
    return {
        SENSOR_NAMES.get(name, name): value
        for name, value in values.items()
        if is_number(value) or isinstance(value, bool) or (isinstance(value, str) and value)
    }


def signal(record: Mapping[str, Any]) -> Json:
    """What a record says of its reception, with the frequency turned from MHz to Hz."""
    facts = {name: record[name] for name in _FACTS if isinstance(record.get(name), str)}
    for name in _MEASURES:
        if is_number(value := record.get(name)) and value != _UNKNOWN_SIGNAL:
            facts[name] = value
    if is_number(frequency := record.get("frequency")) and frequency > 0:
        # No tracker is above 100 GHz, so such a figure is in Hz already.
        facts["frequency"] = round(frequency * 1e6 if frequency < 1e5 else frequency)
    return facts


def moment(value: object) -> datetime | None:
    """One of SondeHub's times, which is UTC if it has no zone. None if it is no time."""
    if not isinstance(value, str) or ":" not in value:
        return None
    try:
        return aware(datetime.fromisoformat(value.strip())).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def sentence_in(text: str) -> str | None:
    """The text, if it is a sentence. One that was relayed has % in place of its first $."""
    return f"${text[1:]}" if text.startswith(("$", "%$")) else None


def telemetry(record: object) -> Json:
    """The message for a record as it is uploaded or exported. Raises `BadRecord`."""
    if not isinstance(record, dict):
        raise BadRecord("a record must be an object")
    try:
        orjson.dumps(record)
    except TypeError as error:  # Half a surrogate pair, say, which Python's own JSON lets in.
        raise BadRecord(f"the record cannot be kept: {error}") from None
    payload, callsign = text_of(record, "payload_callsign"), text_of(record, "uploader_callsign")
    if not (time := moment(record.get("datetime"))):
        raise BadRecord('datetime must be a date and time, such as "2027-01-02T12:00:00Z"')
    facts, frame = signal(record), record.get("frame")
    raw = record["raw"] if isinstance(record.get("raw"), str) else ""
    if not (sentence := sentence_in(raw)) and raw:
        facts["packet"] = raw
    others = {
        name: value
        for name, value in record.items()
        if name not in _NOT_SENSORS and not name.startswith("uploader_")
    }
    return reception(
        payload,
        time,
        number_of(record, "lat", 90),
        number_of(record, "lon", 180),
        number_of(record, "alt"),
        callsign=callsign,
        heard=moment(record.get("time_received")),
        sentence=sentence,
        count=int(frame) if is_number(frame) and frame >= 0 else None,
        readings=sensors(others),
        signal=facts,
    )


def station(record: object) -> list[Json]:
    """A station's information and, if it has one, its position. Raises `BadRecord`.

    Only named keys are taken, which is what keeps the e-mail address out of the archive.
    """
    if not isinstance(record, dict):
        raise BadRecord("a station must be one object")
    callsign = text_of(record, "uploader_callsign")
    facts = {ours: record.get(theirs) for theirs, ours in _STATION_FACTS.items()}
    messages = [{"type": "LISTENER_INFO", "callsign": callsign, "data": sensors(facts)}]
    if place := _place(record.get("uploader_position")):
        data = place | {"chase": record.get("mobile") is True}
        messages.append({"type": "LISTENER_TELEM", "callsign": callsign, "data": data})
    return messages


def _place(position: object) -> Json | None:
    """Stations with no position say null, or a list of nulls, or 0, 0."""
    if position is None:
        return None
    if not isinstance(position, list) or any(isinstance(part, str) for part in position[:2]):
        raise BadRecord("uploader_position must be a list of numbers: [lat, lon, alt]")
    named = zip(("latitude", "longitude", "altitude"), position, strict=False)
    place = {name: value for name, value in named if is_number(value)}
    return place if {"latitude", "longitude"} <= place.keys() and any(position[:2]) else None


def text_of(record: Json, name: str) -> str:
    if not (isinstance(value := record.get(name), str) and value.strip()):
        raise BadRecord(f"{name} must be text that is not empty")
    return value


def number_of(record: Json, name: str, limit: float = math.inf) -> float:
    if not is_number(value := record.get(name)):
        raise BadRecord(f"{name} must be a number")
    if abs(value) > limit:
        raise BadRecord(f"{name} must be from -{limit} to {limit}")
    return value

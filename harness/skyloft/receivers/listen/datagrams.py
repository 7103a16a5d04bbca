"""What Horus programs and lora-gateway broadcast, as messages."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from skyloft.couch import Json
from skyloft.receivers import sondehub
from skyloft.receivers.record import raw_sentence
from skyloft.receivers.sondehub import BadRecord

_TYPES = ("PAYLOAD_SUMMARY", "PAYLOAD_TELEMETRY")
_PLACE = {"latitude": "lat", "longitude": "lon", "altitude": "alt"}
_NOT_SENSORS = {"type", "callsign", "time", "time_string", "comment", "station", "sentence_id"}
_UNKNOWN_AT_MINUS_ONE = {"speed", "heading", "temp", "sats", "batt_voltage"}
_DAY = timedelta(days=1)


def messages(datagram: bytes, callsign: str, heard: datetime) -> Iterator[Json]:
    """None for a datagram of another kind. Raises `BadRecord` for telemetry that is of no use."""
    text = datagram.decode(errors="surrogateescape").strip("\0 \r\n")
    if text.startswith("{"):
        try:
            packet = json.loads(datagram.decode(errors="replace").strip("\0"), strict=False)
        except (ValueError, RecursionError):
            raise BadRecord("it is not valid JSON") from None
        if packet.get("type") in _TYPES:
            yield sondehub.telemetry(_record(packet, callsign, heard))
    elif text.startswith("TELEMETRY,"):
        raise BadRecord("OziPlotter's format names no payload; set UDPPort or OziMuxPort instead")
    else:
        # These come before lora-gateway has tested the checksum. The archive tests it, as ever.
        for sentence in filter(None, map(sondehub.sentence_in, text.split("\n"))):
            data = {"_raw": raw_sentence(sentence)}
            time = heard.isoformat(timespec="milliseconds")
            yield {
                "type": "RECEIVED_TELEM",
                "callsign": callsign,
                "time_created": time,
                "data": data,
            }


def _record(packet: Json, callsign: str, heard: datetime) -> Json:
    """The record that this receiver would have sent to SondeHub."""
    if (payload := packet.get("callsign")) == "UNKNOWN_PAYLOAD_ID":
        raise BadRecord("the receiver does not know the payload's name; update its payload list")
    record = {
        name: value
        for name, value in packet.items()
        if not (name in _NOT_SENSORS or name in _PLACE)
        and not (value == -1 and name in _UNKNOWN_AT_MINUS_ONE)
    }
    return record | {
        **{theirs: _number(packet.get(ours)) for ours, theirs in _PLACE.items()},
        # HABpack allows a number as a name.
        "payload_callsign": str(payload) if isinstance(payload, int) else payload,
        "uploader_callsign": callsign,
        "frame": packet.get("sentence_id", packet.get("frame")),
        "datetime": _time(packet.get("time_string", packet.get("time")), heard).isoformat(),
        "time_received": heard.isoformat(),
    }


def _number(value: Any) -> Any:
    """lora-gateway sends numbers as text."""
    with suppress(ValueError):
        return float(value) if isinstance(value, str) else value
    return None


def _time(value: object, heard: datetime) -> datetime:
    """The moment nearest to `heard` with this time of day. HABpack gives Unix seconds instead."""
    if sondehub.is_number(value) and 0 <= value < 2**32:
        value = datetime.fromtimestamp(value, UTC).time().isoformat()
    if not (time := sondehub.moment(f"{heard:%F}T{value}") or sondehub.moment(value)):
        raise BadRecord("its time is not like 12:00:00")
    return time + _DAY * round((heard - time) / _DAY)

"""Messages for what a receiver heard: a sentence, or a transmission that it decoded itself."""

import base64
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

import orjson

from skyloft.couch import Json
from skyloft.times import rfc3339

_DAY = timedelta(days=1)


def raw_sentence(sentence: str) -> str:
    """In base64, with the two `$` and the LF that most uploaders send, to merge with theirs."""
    text = sentence.strip("\r\n")
    text = f"$${text.lstrip('$')}" if text.startswith("$") else text
    return base64.b64encode(f"{text}\n".encode(errors="surrogateescape")).decode()


def reception(
    payload: str,
    time: datetime,
    latitude: float | None,
    longitude: float | None,
    altitude: float | None,
    *,
    callsign: str,
    heard: datetime | None = None,
    sentence: str | None = None,
    count: int | None = None,
    readings: Mapping[str, Any] | None = None,
    signal: Mapping[str, Any] | None = None,
) -> Json:
    """The message for a decoded transmission.

    With no `sentence`, its identity is its payload, time and position, which every receiver
    arrives at. All else goes in this receiver's own entry, where it can overwrite nothing.
    """
    place = (_tidy(latitude, 7), _tidy(longitude, 7), _tidy(altitude, 2))
    record = [payload, rfc3339(time), *place]
    metadata = {name: value for name, value in (signal or {}).items() if value is not None}
    values = {name: value for name, value in (readings or {}).items() if value is not None}
    if count is not None:
        values["sentence_id"] = count
    if values:
        metadata["readings"] = values
    if sentence:
        raw = raw_sentence(sentence)
        metadata["decoded"] = record
    else:
        # views/lib/record.js reads this back.
        raw = base64.b64encode(b"RECORD" + orjson.dumps(record)).decode()
    created = rfc3339(heard if heard and _dates(heard - time, bool(sentence)) else time)
    message = {"type": "RECEIVED_TELEM", "callsign": callsign, "data": {"_raw": raw}}
    return message | {"time_created": created} | ({"metadata": metadata} if metadata else {})


def _dates(delay: timedelta, is_sentence: bool) -> bool:
    """Whether the time of hearing says which day it was. One that is much later is an upload's."""
    # lora-gateway dates a sentence a day early if it passes midnight before the receiver does.
    a_day_early = is_sentence and abs(delay - _DAY) < timedelta(minutes=5)
    return abs(delay) < timedelta(hours=1) or a_day_early


def _tidy(number: float | None, digits: int) -> float | None:
    if number is None:
        return None
    number = round(float(number), digits)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number

"""Checking the values in another program's JSON."""

import math
import re
from decimal import Decimal

from skyloft.couch import Json
from skyloft.receivers.files.tables import cells
from skyloft.receivers.sondehub import BadRecord, is_number

_NUMBER = re.compile(r"-?\d{1,15}(?:\.\d+)?", re.ASCII)
#: Keys whose text may only look like a number.
TEXT = (
    "callsign",
    "payload_callsign",
    "payloadCallsign",
    "uploader_callsign",
    "raw",
    "software_name",
    "software_version",
    "customData",
    "custom_data",
)


def with_numbers(record: Json) -> Json:
    """The streaming parser gives fractions as decimals, and some programs put numbers in quotes."""
    return {name: _number(value) if name not in TEXT else value for name, value in record.items()}


def _number(value: object) -> object:
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        return cells.value(value)
    return float(value) if isinstance(value, Decimal) else value


def text(record: Json, name: str) -> str:
    if not (isinstance(value := record.get(name), str) and value.strip()):
        raise BadRecord(f"{name} must be text that is not empty")
    return value


def number(record: Json, name: str, limit: float = math.inf) -> float:
    if not is_number(value := record.get(name)) or abs(value) > limit:
        bounds = f" from -{limit} to {limit}" if limit < math.inf else ""
        raise BadRecord(f"{name} must be a number{bounds}")
    return value

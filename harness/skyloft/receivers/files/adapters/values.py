"""Reading the numbers in another program's JSON."""

import re
from decimal import Decimal

from skyloft.couch import Json
from skyloft.receivers.files.tables import cells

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

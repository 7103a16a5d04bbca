"""Checking the values in another program's JSON."""

import math
from decimal import Decimal

from skyloft.couch import Json
from skyloft.receivers.files.tables import cells
from skyloft.receivers.sondehub import BadRecord, is_number


def with_floats(record: Json) -> Json:
    """The streaming parser gives fractions as decimals."""
    return {name: float(v) if isinstance(v, Decimal) else v for name, v in record.items()}


def text(record: Json, name: str) -> str:
    if not (isinstance(value := record.get(name), str) and value.strip()):
        raise BadRecord(f"{name} must be text that is not empty")
    return value


def number(record: Json, name: str, limit: float = math.inf) -> float:
    value = record.get(name)
    value = cells.number(value) if isinstance(value, str) else value
    if not is_number(value) or abs(value) > limit:
        bounds = f" from -{limit} to {limit}" if limit < math.inf else ""
        raise BadRecord(f"{name} must be a number{bounds}")
    return value

"""chasemapper's log: what the payload sent, and where the car was."""

from collections.abc import Iterator

from skyloft.couch import Json
from skyloft.receivers import sondehub
from skyloft.receivers.files.adapters import values
from skyloft.receivers.files.context import Context
from skyloft.receivers.files.records import Found, document
from skyloft.receivers.record import reception
from skyloft.receivers.sondehub import BadRecord, number_of, text_of

_NOT_SENSORS = {"log_type", "log_time", "time", "callsign", "lat", "lon", "alt", "snr", "comment"}
_UNKNOWN = -1


def entry(record: Json, context: Context) -> Iterator[Found]:
    if record["log_type"] not in ("BALLOON TELEMETRY", "CAR POSITION"):
        yield None
        return
    record = values.with_numbers(record)
    if not (time := sondehub.moment(record.get("time"))):
        raise BadRecord('time must be a date and time, such as "2027-01-02T12:00:00+00:00"')
    latitude, longitude = number_of(record, "lat", 90), number_of(record, "lon", 180)
    altitude, callsign = number_of(record, "alt"), context.receiver()
    if record["log_type"] == "CAR POSITION":
        place = {"latitude": latitude, "longitude": longitude, "altitude": altitude}
        data = {"callsign": callsign, **place, "chase": True}
        doc = {"type": "listener_telemetry", "time_created": time.isoformat(), "data": data}
        yield document(doc) if latitude or longitude else None
        return
    others = {k: v for k, v in record.items() if k not in _NOT_SENSORS and v != _UNKNOWN}
    yield reception(
        text_of(record, "callsign"),
        time,
        latitude,
        longitude,
        altitude,
        callsign=callsign,
        heard=sondehub.moment(record.get("log_time")),
        readings=sondehub.sensors(others),
        signal=sondehub.signal({"snr": record.get("snr")}),
    )

"""What new design documents are tried on before they go live."""

import base64
import hashlib
from dataclasses import dataclass

from skyloft.couch import Json


@dataclass(frozen=True)
class Samples:
    #: Documents that the validator has to accept, and one that it has to refuse.
    valid: list[Json]
    invalid: Json
    #: The views that have to find something among the valid ones.
    views: tuple[str, ...]
    #: For each handler an id and a body that it has to accept. Others only have to not crash.
    calls: dict[str, tuple[str | None, Json]]


_RAW = base64.b64encode(b"$$T,1,12:00:00,51.5,-0.1,100*0035\n").decode()
_ID = hashlib.sha256(_RAW.encode()).hexdigest()
_TIME = {"time_created": "2027-01-02T12:00:00Z"}
_PLACE = {"callsign": "A", "latitude": 52, "longitude": 0}
_SENTENCE = {"_id": _ID, "type": "payload_telemetry", "data": {"_raw": _RAW}}
_RECEIVED = {"type": "RECEIVED_TELEM", "callsign": "B", "data": {"_raw": _RAW}}
_CHANNEL = {"chid": "c", "uaid": "u", "token": "t", "version": "1"}

SAMPLES = {
    "habitat": Samples(
        valid=[
            _SENTENCE | {"_rev": "1-a", "receivers": {"A": _TIME}},
            _SENTENCE | {"_rev": "1-b", "receivers": {"Z": _TIME}},
            {"_id": "p", "_rev": "1-a", "type": "listener_telemetry", "data": _PLACE, **_TIME},
            {"_id": "i", "_rev": "1-a", "type": "listener_info", "data": _PLACE, **_TIME},
        ],
        invalid=_SENTENCE | {"_id": "wrong", "receivers": {"A": _TIME}},
        views=(
            "track",
            "receptions",
            "unparsed",
            "conflicts",
            "listener_info",
            "listener_positions",
        ),
        calls={
            "received_telem": (_ID, _RECEIVED),
            "telem": (_ID, {"data": {"_raw": _RAW, "_protocol": "UKHAS"}}),
            "listener_telem": (None, {"data": _PLACE}),
            "add_listener": (_ID, {"data": {"_raw": _RAW}, "receivers": {"C": _TIME}}),
            "merge": (
                None,
                {"groups": [{"id": _ID, "stored": [], "uploads": [{"body": _RECEIVED}]}]},
            ),
        },
    ),
    "simplepush": Samples(
        valid=[
            {"_id": "channel:t", "_rev": "1-a", "type": "channel", **_CHANNEL},
            {"_id": "ack:t", "_rev": "1-a", "type": "ack", **_CHANNEL},
        ],
        invalid={"_id": "wrong", "type": "channel"},
        views=("channel", "uaid", "token", "unacks"),
        calls={
            "version": ("channel:t", {"version": "2"}),
            "pending": ("ack:t", _CHANNEL),
            "plan": (None, {"operation": "register", "items": [_CHANNEL | {"docs": []}]}),
        },
    ),
}

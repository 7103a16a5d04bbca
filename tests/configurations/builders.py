"""habitat's documents, and shortcuts for looking at what a sentence became."""

from tests.support import doc_id, received

HEARD = "2021-03-06T09:05:04Z"


def field(name, sensor="base.ascii_int", **options):
    return {"name": name, "sensor": sensor, **options}


def step(name, **options):
    return {"type": "normal", "filter": f"common.{name}", **options}


def usual(format="dd.dddd"):
    return [
        field("sentence_id"),
        field("time", "stdtelem.time"),
        field("latitude", "stdtelem.coordinate", format=format),
        field("longitude", "stdtelem.coordinate", format=format),
        field("altitude"),
    ]


def configuration(payload, fields, id=None, created="2021-01-01T00:00:00Z", **described):
    sentence = {"protocol": "UKHAS", "callsign": payload, "checksum": "crc16-ccitt"}
    return {
        "_id": id or f"c-{payload}",
        "type": "payload_configuration",
        "name": payload.title(),
        "time_created": created,
        "sentences": [sentence | {"fields": fields} | described],
    }


def flight(id, payloads, day="2021-03-06", **changes):
    location = {"latitude": 52.1, "longitude": -0.2}
    return {
        "_id": id,
        "type": "flight",
        "name": f"Flight {id}",
        "approved": True,
        "start": f"{day}T00:00:00Z",
        "end": f"{day}T23:59:59Z",
        "launch": {"time": f"{day}T09:00:00Z", "timezone": "Europe/London", "location": location},
        "payloads": payloads,
    } | changes


def hear(archive, text, at=HEARD, callsign="M0XYZ"):
    outcome = archive.add(received(text, callsign, time_created=at))
    assert outcome.ok, outcome.reason
    return data_of(archive, text)


def data_of(archive, text):
    return {key: value for key, value in archive.get(doc_id(text))["data"].items() if key != "_raw"}


def add(archive, *docs):
    assert [o.reason for o in archive.configurations.add(docs) if not o.ok] == []

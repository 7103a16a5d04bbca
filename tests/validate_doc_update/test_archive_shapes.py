"""Direct writes to the archive, by an account that may write under any callsign."""

import pytest

from tests.support import doc_id, raw, sentence, unique

TIME = {"time_created": "2020-01-01T00:00:00Z"}


@pytest.fixture(scope="module")
def db(shared_habitat):
    return shared_habitat.as_user("parser")


def new_sentence():
    text = sentence(unique("T"))
    return {
        "_id": doc_id(text),
        "type": "payload_telemetry",
        "data": {"_raw": raw(text), "altitude": 1, "deep": {"x": 1}},
        "receivers": {"A": TIME | {"frequency": 1}, "B": TIME},
    }


def new_listener(type):
    data = {"callsign": "A", "latitude": 1, "longitude": 2}
    return {"_id": unique("id"), "type": type, "data": data, **TIME}


def altered(doc, path, value):
    """A copy with `value` at the dotted path, or with nothing there if it is `...`."""
    key, _, rest = path.partition(".")
    if rest:
        return doc | {key: altered(doc[key], rest, value)}
    return {k: v for k, v in (doc | {key: value}).items() if v is not ...}


@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        ("type", "balloon", "type"),
        ("type", "constructor", "type"),
        ("type", ..., "type"),
        ("_id", "0" * 64, "SHA-256"),
        ("extra", 1, "extra"),
        ("_attachments", {"a": {"data": "AA=="}}, "_attachments"),
        ("data", [], "data"),
        ("data._raw", "!!!!", "data._raw"),
        ("data.latitude", 90.1, "data.latitude"),
        ("data.longitude", -181, "data.longitude"),
        ("data.big", 2**53 + 1, "data.big"),
        ("data.pad", "x" * 66000, "65536"),
        ("revised", {"nothing": "2020-01-01T00:00:00Z"}, "nothing"),
        ("receivers", {}, "receivers"),
        ("receivers", ..., "receivers"),
        ("receivers", {"": TIME}, "callsign"),
        ("receivers.A", "text", "receivers.A"),
        ("receivers.A.time_created", ..., "receivers.A.time_created"),
        ("receivers.A.time_server", "soon", "receivers.A.time_server"),
        ("receivers.A.pad", "é" * 1100, "2048"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_new_sentence_must_have_the_right_shape(db, path, value, named):
    db.refuses(altered(new_sentence(), path, value), named)


@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        ("type", "listener_info", "type never changes"),
        ("data._raw", "AAAA", "data._raw never changes"),
        ("data.altitude", ..., "data.altitude cannot be removed"),
        ("data.altitude", None, "data.altitude cannot be removed"),
        ("data.deep.x", ..., "data.deep.x cannot be removed"),
        ("receivers.B", ..., "receivers.B cannot be removed"),
        ("receivers.A.frequency", ..., "receivers.A.frequency cannot be removed"),
    ],
)
def test_an_update_removes_nothing(db, path, value, named):
    doc = db.save(new_sentence())
    db.refuses(altered(doc, path, value), named)
    db.save(altered(doc, "data.altitude", 2))


@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        ("data.callsign", "", "data.callsign"),
        ("data.latitude", ..., "data.latitude"),
        ("data.longitude", 200, "data.longitude"),
        ("time_created", "noon", "time_created"),
        ("_id", "a" * 64, "_id"),
        ("_id", "listener_info:squatting", "_id"),
    ],
)
def test_a_position_must_have_the_right_shape(db, path, value, named):
    db.refuses(altered(new_listener("listener_telemetry"), path, value), named)


@pytest.mark.parametrize("type", ["listener_telemetry", "listener_info", "listener_information"])
def test_listener_documents_do_not_change(db, type):
    doc = db.save(new_listener(type))
    db.refuses(altered(doc, "data.latitude", 3), "never changes")

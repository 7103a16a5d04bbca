"""RECEIVED_TELEM, TELEM and add_listener, over plain HTTP."""

import json

import pytest

from tests.support import (
    SENTENCE,
    doc_id,
    habitat_upload,
    raw,
    received,
    sentence,
    telem,
)

ADD_LISTENER = "payload_telemetry/add_listener"


def send(habitat, message, id=None):
    return habitat.call(f"archive/{message['type'].lower()}", message, id)


def stored(habitat, text=SENTENCE):
    return habitat.get(doc_id(text))


def test_the_id_is_the_hash_of_the_base64_text(habitat):
    reply = send(habitat, received(metadata={"frequency": 434075000}))
    assert [step.status_code for step in reply.history] == [307]
    assert (reply.status_code, reply.json()["id"]) == (201, doc_id(SENTENCE))
    doc = stored(habitat)
    assert (doc["type"], doc["data"]) == ("payload_telemetry", {"_raw": raw(SENTENCE)})
    entry = doc["receivers"]["M0XYZ"]
    assert entry.keys() == {"time_created", "time_uploaded", "time_server", "frequency"}


@pytest.mark.parametrize("id", ["0" * 64, "_design/archive", "_local/x"])
def test_any_other_id_is_refused(habitat, id):
    reply = send(habitat, received(), id)
    assert reply.status_code in (400, 403)
    assert "SHA-256" in reply.json()["reason"] or "not a sentence" in reply.json()["reason"]
    assert habitat.docs() == []


def test_put_works_with_no_type_and_no_content_type(habitat):
    body = json.dumps({"callsign": "A", "data": {"_raw": raw(SENTENCE)}})
    reply = habitat.call("archive/received_telem", body, doc_id(SENTENCE))
    assert reply.json()["result"] == "created"


def test_either_message_may_come_first(habitat):
    other = sentence("T,2,12:00:01,51.5,-0.1,100")
    fields = {"altitude": 100, "sensors": {"in": 20}}
    first = [send(habitat, m).json()["result"] for m in (received(), telem(**fields))]
    second = [send(habitat, m).json()["result"] for m in (telem(other, **fields), received(other))]
    assert (first, second) == (["created", "updated"], ["created", "unchanged"])
    assert stored(habitat)["data"] | {"_raw": ""} == stored(habitat, other)["data"] | {"_raw": ""}


def test_new_values_overwrite_and_nothing_is_deleted(habitat):
    send(habitat, telem(kept=1, nulled=2, changed=3, list=[1, 2], deep={"a": {"x": 1, "y": 2}}))
    send(
        habitat,
        telem(callsign=None, nulled=None, changed=4, list=[3], deep={"a": {"y": 5}, "b": 6}),
    )
    assert (
        stored(habitat)["data"]
        == telem(kept=1, nulled=2, changed=4, list=[3], deep={"a": {"x": 1, "y": 5}, "b": 6})[
            "data"
        ]
    )


def test_metadata_merges_into_the_entry_but_cannot_set_its_times(habitat):
    send(habitat, received(metadata={"rig": {"frequency": 1, "mode": "RTTY"}}))
    send(habitat, received(metadata={"rig": {"frequency": 2}, "time_server": "forged"}))
    entry = stored(habitat)["receivers"]["M0XYZ"]
    assert entry["rig"] == {"frequency": 2, "mode": "RTTY"}
    assert entry["time_server"] != "forged"


def test_a_message_that_changes_nothing_writes_no_revision(habitat):
    send(habitat, received(time_created=1600000000, time_uploaded=1600000001))
    revision = stored(habitat)["_rev"]
    repeats = [
        received(time_created="2020-09-13T13:26:40+01:00", time_uploaded=1700000000),
        received(),
    ]
    assert [send(habitat, message).json()["result"] for message in repeats] == ["unchanged"] * 2
    assert stored(habitat)["_rev"] == revision


def test_a_reception_carries_no_parsed_data(habitat):
    send(habitat, received() | {"data": {"_raw": raw(SENTENCE), "altitude": 1}})
    assert stored(habitat)["data"] == {"_raw": raw(SENTENCE)}


def test_a_parsed_float_survives_another_upload(habitat):
    send(habitat, telem(latitude=51.5, longitude=-0.12340000000000001))
    assert send(habitat, received(callsign="B")).json()["result"] == "updated"
    assert stored(habitat)["data"]["longitude"] == -0.12340000000000001


def test_object_prototype_names_are_plain_data(habitat):
    for name in ("constructor", "toString", "hasOwnProperty"):
        assert send(habitat, telem(callsign=name, **{name: {name: 1}})).status_code == 201
    doc = stored(habitat)
    assert list(doc["receivers"]) == ["constructor", "toString", "hasOwnProperty"]
    assert doc["data"]["constructor"] == {"constructor": 1}


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("message", "named"),
    [
        (received(callsign=""), "callsign"),
        (received(callsign="  "), "callsign"),
        (received(callsign=7), "callsign"),
        (received(callsign="A" * 101), "callsign"),
        (received(callsign="__proto__"), "callsign"),
        (received(callsign="\ud800"), "callsign"),
        (received() | {"data": None}, "data"),
        (received() | {"data": {"_raw": "not base64!"}}, "data._raw"),
        (received() | {"data": {"_raw": ""}}, "data._raw"),
        (received("x" * 13000), "data._raw"),
        (received(time_created="yesterday"), "time_created"),
        (received(time_created="2027-02-30T00:00:00Z"), "time_created"),
        (received(time_uploaded=1e18), "time_uploaded"),
        (received(metadata=[1]), "metadata"),
        (received(metadata={"pad": "x" * 2100}), "metadata"),
        (received(metdata={}), "metdata"),
        (telem(callsign=None), "callsign"),
        (telem(_protocol=None), "data._protocol"),
        (telem(latitude=91, longitude=0), "data.latitude"),
        (telem(latitude=0, longitude="1"), "data.longitude"),
        (telem(serial=9007199254740993), "data.serial"),
        (telem(deep=nested(15)), "data.deep.a"),
        (telem(x={"__proto__": 1}), "data.x.__proto__"),
        (telem(pad="x" * 70000), "65536"),
    ],
)
def test_bad_input_names_its_field(shared_habitat, message, named):
    reply = send(shared_habitat, message)
    assert reply.status_code in (400, 413)
    assert named in reply.json()["reason"]
    assert shared_habitat.docs() == []


@pytest.mark.parametrize("body", [None, "", "[]", "null", "{", b"\xff\xfe"])
def test_a_body_that_is_no_message_is_a_400(shared_habitat, body):
    reply = shared_habitat.call("archive/telem", body)
    assert (reply.status_code, reply.json()["reason"][:8]) == (400, "the body")


def test_add_listener_answers_201_ok_for_a_duplicate_too(habitat):
    body = json.dumps(habitat_upload(rig_info={"frequency": 434075000}))
    replies = [habitat.call(ADD_LISTENER, body, doc_id(SENTENCE)) for _ in range(2)]
    assert [(reply.status_code, reply.text) for reply in replies] == [(201, "OK")] * 2
    assert stored(habitat)["_rev"].startswith("1-")
    assert stored(habitat)["receivers"]["M0XYZ"]["rig_info"] == {"frequency": 434075000}


def test_add_listener_answers_403_to_what_can_never_be_stored(habitat):
    reply = habitat.call(ADD_LISTENER, habitat_upload(callsign=""), doc_id(SENTENCE))
    assert (reply.status_code, reply.json()["reason"][:8]) == (403, "callsign")

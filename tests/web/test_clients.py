"""Each real uploader's requests, in the shape that it sends them."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from horusdemodlib.habitat import HabitatUploader

from tests.support import doc_id, eventually, habitat_upload, raw, received, run, sentence, unique
from tests.web.running import readings, upload_path

JSON = {"Content-Type": "application/json"}


def of(db, callsign):
    """A callsign's listener documents' data, by type."""
    docs = [doc for doc in db.docs() if doc["data"].get("callsign") == callsign]
    return {doc["type"]: doc["data"] for doc in docs}


@pytest.mark.parametrize("mode", ["public", "private"])
def test_the_real_horusdemodlib_uploader(request, shared_settings, shared_db, mode):
    callsign = unique("M0")
    url = request.getfixturevalue(mode).url + "/"
    if mode == "private":
        url = run(replace(shared_settings, gateway_url=url), "user", "add", callsign).stdout.strip()

    class Uploader(HabitatUploader):
        HABITAT_URL = url
        HABITAT_UUIDS = url + "_uuids?count=%d"

    uploader = Uploader(callsign, 52.1, 0.2, "FT-817", "Yagi")
    try:
        texts = [sentence(f"{callsign},{n},12:00:00,51.5,-0.1,100") for n in range(3)]
        for text in texts:
            uploader.add(text)
        eventually(lambda: all(shared_db.get(f"/{doc_id(text)}").ok for text in texts))
        eventually(lambda: len(of(shared_db, callsign)) == 2)
    finally:
        uploader.close()
    assert of(shared_db, callsign)["listener_info"]["antenna"] == "Yagi"
    assert of(shared_db, callsign)["listener_telemetry"]["latitude"] == 52.1


@pytest.mark.parametrize(
    ("method", "headers", "time", "callsign", "ending"),
    [
        pytest.param(
            "PUT", {}, "2020-06-01T13:00:00+01:00", "2I0ABC/A", b"\xff" * 990, id="dl-fldigi"
        ),
        pytest.param("PUT", {}, "2020-06-01T12:00:00.123456Z", "M0XYZ (BASE)", b"\n", id="auto_rx"),
        pytest.param(
            "PUT", JSON, "1970-01-01T00:00:09Z", "S1 recovered by M0XYZ", b"\n\n", id="lora"
        ),
        pytest.param(
            "POST", JSON, "3922-01-01T00:00:00Z", "<script>x</script>", b"\r\n", id="habdec"
        ),
        pytest.param("POST", JSON, "2020-06-01T12:00:00.000001Z", "Zoë", b"", id="skygate"),
    ],
)
def test_sentences(public, shared_db, method, headers, time, callsign, ending):
    text = sentence(unique("T")).strip().encode() + ending
    body = habitat_upload(text, callsign, time_created=time, rig_info={"frequency": 434075000})
    body = json.dumps(body | {"type": "payload_telemetry"})
    for slash in ("", "/"):
        reply = public.http.request(
            method, slash + upload_path(doc_id(text)), data=body, headers=headers
        )
        assert (reply.status_code, reply.text) == (201, "OK")
    entry = shared_db.get(f"/{doc_id(text)}").json()["receivers"][callsign]
    assert (entry["time_created"], entry["rig_info"]) == (time, {"frequency": 434075000})


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("not json", "the body is not JSON"),
        (json.dumps(habitat_upload("x", "")), "callsign must be"),
        (json.dumps(habitat_upload("another sentence")), "the id must be"),
        (json.dumps(habitat_upload("x", pad="x" * 70_000)), "the message is over the limit"),
        (" " * 2_100_000, "the body is over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_what_can_never_be_stored_gets_403_and_a_log_line(public, body, reason):
    assert public.http.put(upload_path(doc_id("x")), data=body).status_code == 403
    assert f"403 {reason}" in public.output()


@pytest.mark.parametrize("route", ["post with id", "put", "post"])
@pytest.mark.parametrize("type", ["listener_telemetry", "listener_information"])
def test_listener_documents(public, shared_db, route, type):
    [id] = public.http.get("/_uuids?count=1").json()["uuids"]
    data = {"callsign": unique("L"), "latitude": 52.0, "longitude": 0.1, "name": "", "c": {"a": 1}}
    doc = {"type": type, "time_created": "2020-06-01T12:00:00Z", "data": data}
    for _ in range(2):
        if route == "put":
            reply = public.http.put(f"/habitat/{id}", data=json.dumps(doc))
        elif route == "post":
            reply = public.http.post("/habitat", json=doc)
        else:
            reply = public.http.post("/habitat/", json=doc | {"_id": id})
        assert (reply.status_code, reply.json()["rev"][:2]) == (201, "1-")
        assert (reply.json()["id"] == id) == (route != "post")
    assert of(shared_db, data["callsign"]) == {type.replace("information", "info"): data}


@pytest.mark.parametrize("kind", ["ascii", "ascii-stripped", "base64"])
def test_the_sentence_form(public, shared_db, kind):
    text = sentence(unique("T") + ",a+b&c~~~")
    string = {"ascii": text, "ascii-stripped": text.strip(), "base64": raw(text)}[kind]
    form = {"callsign": "A", "string": string, "string_type": kind, "time_created": ""}
    reply = public.http.post("/transition/payload_telemetry", data=form | {"metadata": '{"f": 1}'})
    assert (reply.status_code, reply.text) == (200, "OK")
    assert shared_db.get(f"/{doc_id(text)}").json()["receivers"]["A"]["f"] == 1


@pytest.mark.parametrize("encoded", [True, False], ids=["encoded", "lora-gateway"])
def test_the_listener_forms(public, shared_db, encoded):
    callsign = unique("L")
    data = {"latitude": 52.0, "longitude": 0.1, "antenna": "Yagi + 100%41 & time=mast"}
    form = f"callsign={callsign}&data={json.dumps(data)}&time=1600000000"
    if encoded:
        form = {"callsign": callsign, "time_created": "1600000000", "data": json.dumps(data)}
    for kind in ("telemetry", "information"):
        reply = public.http.post(f"/transition/listener_{kind}", data=form)
        assert (reply.status_code, reply.text) == (200, "OK")
    docs = [doc for doc in shared_db.docs() if doc["data"] == data | {"callsign": callsign}]
    assert [doc["time_created"] for doc in docs] == ["2020-09-13T12:26:40.000Z"] * 2


def test_only_live_uploads_have_their_clocks_corrected(shared_settings, public):
    now = datetime.now(UTC).replace(microsecond=0)
    slow = now - timedelta(days=13)

    def days_back(send):
        payload = unique("T")
        text = sentence(f"{payload},1,{now:%T},51.5,-0.1,100")
        send(text, {"time_created": slow.isoformat(), "time_uploaded": slow.isoformat()})
        [row] = readings(shared_settings, payload)
        return (now.timestamp() - row["key"][1] / 1000) / 86_400

    def with_another(text, times, **its_times):
        other = received(sentence(unique("T")), **times | its_times)
        public.http.post("/messages", json=[received(text, **times), other])

    senders = [
        lambda text, times: public.http.put(
            upload_path(doc_id(text)), json=habitat_upload(text, **times)
        ),
        lambda text, times: public.http.post("/messages", json=received(text, **times)),
        with_another,
        partial(with_another, time_uploaded="2020-01-01T00:00:00Z"),
    ]
    assert [days_back(send) for send in senders] == [0, 0, 0, 13]

"""Generated input for every way in: no 500, hang, traceback or damaged document.

`make test` runs a sample of 2,000 inputs, and `make soak` 50,000.
"""

import csv
import io
import json
import math
import random
import re
import time
import tracemalloc
from datetime import date
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

import gpxpy
import psutil
import pytest
from geojson.utils import coords

from skyloft import Archive
from skyloft.flights.exports import FORMATS, export
from skyloft.flights.exports.track import Track
from skyloft.policy import fold
from skyloft.receivers.files.context import Options
from skyloft.receivers.run import Ingest, Source
from skyloft.testing.scratch import scratch_databases
from tests.fuzz import inputs
from tests.support import SENTENCE, Http, archive_http, doc_id, raw, received, sentence
from tests.web.running import gateway, upload_path

SECONDS_AN_INPUT = 10
MEMORY = 200_000_000


@pytest.fixture(params=[1, pytest.param(25, marks=pytest.mark.soak)], ids=["sample", "soak"])
def scale(request):
    return request.param


def assert_undamaged(settings):
    """Whatever was stored is valid anew in an empty archive, and every reader copes with it."""
    docs = archive_http(settings).docs()
    with scratch_databases(settings) as empty:
        assert Archive(empty).database.save(docs, new_edits=False) == []
    archive = Archive(settings)
    heard = {(doc["_id"], name) for doc in docs for name in doc.get("receivers", ())}
    rows = archive.database.rows("archive/receptions", reduce=False)
    assert {(row["id"], fold(row["key"][0])) for row in rows} == {(id, fold(n)) for id, n in heard}
    listed = {fold(listener.callsign) for listener in archive.listeners() if listener.receptions}
    assert listed == {fold(name) for _, name in heard}
    for payload in list(archive.payloads())[:20]:
        assert_exports_hold_the_track(archive, payload.name)


def assert_exports_hold_the_track(archive, payload):
    """Each file is read by a library that is not ours, and has the places that the track has."""
    places = [(point.latitude, point.longitude) for point in archive.track(payload)]
    files = {name: b"".join(export(Track(archive, payload), name)).decode() for name in FORMATS}
    assert [(row["latitude"], row["longitude"]) for row in json.loads(files["json"])] == places
    assert [(p.latitude, p.longitude) for p in gpxpy.parse(files["gpx"]).walk(True)] == places
    rows = csv.DictReader(io.StringIO(files["csv"].removeprefix("\ufeff"), newline=""))
    placed = [(float(row["latitude"]), float(row["longitude"])) for row in rows if row["latitude"]]
    assert set(placed) == set(places)
    assert len(files["table"].splitlines()) == 1 + len(places)
    # These two have more: marks for events, and points at the 180th meridian.
    kml = " ".join(
        e.text for e in ElementTree.fromstring(files["kml"]).iterfind(".//{*}coordinates")
    )
    assert {tuple(map(float, each.split(",")[1::-1])) for each in kml.split()} >= set(places)
    assert {each[1::-1] for each in coords(json.loads(files["geojson"]))} >= set(places)


def test_every_handler(settings, scale):
    rng, server = random.Random(scale), Http(settings.couchdb_urls[0])
    for _ in range(640 * scale):
        name, good = rng.choice(list(inputs.HANDLERS.items()))
        design, handler = name.split("/")
        database = settings.channels_db if design == "channels" else settings.archive_db
        id = rng.choice(
            ["", "", "", doc_id(SENTENCE), "channel:t", "ack:t", "chid:c", "_x", "a%2Fb"]
        )
        query = rng.choice(["", "", "?token=t", "?last=1&seen=x&free=-1", "?channel=_x&taken=t"])
        path = f"/{database}/_design/{design}/_update/{handler}{id and '/'}{id}{query}"
        data = inputs.body(rng, good) if rng.random() < 0.9 else json.dumps(good).encode()
        reply = server.post(path, data=data, timeout=SECONDS_AN_INPUT)
        assert reply.status_code < 500, (path, data, reply.text)
    assert_undamaged(settings)


def gateway_request(rng):
    kind = rng.randrange(5)
    if kind == 0:
        return (
            "POST",
            "/messages",
            inputs.body(rng, rng.choice([*inputs.MESSAGES, inputs.MESSAGES])),
        )
    if kind == 1:
        return "PUT", upload_path(doc_id(SENTENCE)), inputs.body(rng, inputs.habitat_upload())
    if kind == 2:
        id = quote(rng.choice(inputs.WORDS), errors="replace", safe="")
        return *rng.choice([("POST", "/habitat"), ("PUT", f"/habitat/{id}")]), inputs.body(
            rng, inputs.LISTENER
        )
    if kind == 3:
        form = {
            "callsign": "A",
            "string": raw(SENTENCE),
            "string_type": "base64",
            "time": "1",
            "data": inputs.body(rng, inputs.LISTENER["data"]),
        }
        route = rng.choice(["payload_telemetry", "listener_telemetry", "listener_information"])
        return (
            "POST",
            f"/transition/{route}",
            inputs.garble(rng, urlencode(form, safe=rng.choice(["", '{"'])).encode()),
        )
    times = ["2020-06-01", "0001-01-01T00:00+23:00", "9999-12-31"]
    query = {"payload": "T", "count": "1"} | {
        key: rng.choice([*inputs.WORDS, *times, "1", "-1", "²"])
        for key in rng.sample(
            ["payload", "since", "until", "flight", "format", "text", "at", "count"], 2
        )
    }
    route = rng.choice(
        [
            "_uuids",
            "export",
            *(f"api/{r}" for r in ("flights", "moment", "admin")),
        ]
    )
    return "GET", f"/{route}?{urlencode(query, errors='surrogatepass')}", None


def test_every_gateway_route(settings, scale):
    rng, admin = random.Random(scale), archive_http(settings).auth
    with gateway(settings, "--public") as running:
        for _ in range(560 * scale):
            method, path, data = gateway_request(rng)
            auth = rng.choice([None, admin])
            reply = running.http.request(
                method, path, data=data, auth=auth, timeout=SECONDS_AN_INPUT
            )
            assert reply.status_code < 500, (path, reply.text, data)
        assert psutil.Process(running.pid).memory_info().rss < MEMORY
        assert "Traceback" not in running.output()
    assert_undamaged(settings)


def readings_of(body):
    """Each place that three fields in a row could stand for, with or without minutes."""
    cells = [
        float(c) if re.fullmatch(r" *[-+]?\d+\.?\d* *", c) else math.nan for c in body.split(",")
    ]
    for start in range(1, len(cells) - 2):
        *angles, altitude = cells[start : start + 3]
        minutes = [math.copysign(abs(a) // 100 + abs(a) % 100 / 60, a) for a in angles]
        for latitude, longitude in (angles, minutes):
            if abs(latitude) <= 90 and abs(longitude) <= 180:
                yield pytest.approx([latitude, longitude, altitude], abs=1e-7)


def test_the_sentence_decoder(settings, archive, scale):
    """Each has a valid checksum, so the decoder has only its judgement of the fields to go by."""
    rng = random.Random(scale)
    good = [b"T,1,12:00:00,51.5,-0.1,100,x", b"T,120000,5130.0000,-00006.0000,00100"]
    bodies = [inputs.garble(rng, rng.choice(good)).decode("latin-1") for _ in range(400 * scale)]
    assert all(
        outcome.ok for outcome in archive.add_many(received(sentence(body)) for body in bodies)
    )
    rows = list(archive.database.rows("archive/track", reduce=False))
    decoded = {row["id"]: row["value"][:3] for row in rows}
    intact = 0
    for body in set(bodies):
        place = decoded.get(doc_id(sentence(body)))
        if body.startswith("T,1,12:00:00,51.5,-0.1,100,") and "$$" not in body:
            assert place == [51.5, -0.1, 100], body
            intact += 1
        assert place is None or place in readings_of(body), body
    assert 1 < intact < len(decoded) < len(set(bodies))
    assert_undamaged(settings)


def test_the_file_readers(settings, archive, scale):
    rng = random.Random(scale)
    files = [
        lambda: f"12:00:01 - {SENTENCE}2020-06-01 12:00:02 {SENTENCE}".encode(),
        lambda: f'time,_sentence,_receivers\n12:00:00,"{SENTENCE.strip()}","A,B"\n'.encode(),
        lambda: b"\n".join(inputs.body(rng, message) for message in inputs.MESSAGES[:2]),
        lambda: inputs.body(rng, {"rows": [{"doc": inputs.DOC}, {"doc": inputs.LISTENER}]}),
    ]

    def sources():
        for number in range(400 * scale):
            content = rng.choice([b"", b"", b"", b"\xff\xfe"]) + inputs.garble(
                rng, rng.choice(files)()
            )
            started = time.monotonic()
            yield Source(str(number), io.BufferedReader(io.BytesIO(content)), None)
            assert time.monotonic() - started < SECONDS_AN_INPUT, content

    run = Ingest(archive, Options("ME", date(2020, 6, 1), "P"), lambda refusal: None)
    tracemalloc.start()
    try:
        run.store(sources())
        assert tracemalloc.get_traced_memory()[1] < MEMORY
    finally:
        tracemalloc.stop()
    assert (run.counts.created > 0, run.counts.refused > 0) == (True, True)
    assert_undamaged(settings)

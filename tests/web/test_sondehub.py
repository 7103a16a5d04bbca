"""SondeHub's routes, with its real uploaders and with what they are known to send."""

import asyncio
import gzip
import json
import logging
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from aiohttp.test_utils import TestClient, TestServer
from horusdemodlib.sondehubamateur import SondehubAmateurUploader
from sondehub.amateur import Uploader

from skyloft import Archive
from skyloft.web import app, sondehub
from tests.proxy import Proxy
from tests.support import (
    account,
    archive_http,
    at_once,
    doc_id,
    eventually,
    habitat_upload,
    sentence,
    telem,
    unique,
)
from tests.web.running import readings, upload_path

EMAIL = "someone@example.org"


def record(payload, callsign="M0XYZ", **fields):
    return {
        "software_name": "test",
        "uploader_callsign": callsign,
        "payload_callsign": payload,
        "datetime": "2026-03-01T12:00:00.000000Z",
        "lat": 51.5,
        "lon": -0.125,
        "alt": 1200,
    } | fields


def put(gateway, records, **options):
    return gateway.http.put("/amateur/telemetry", data=json.dumps(records), **options)


def pointed_at(url, uploader):
    """Both addresses are set before there is an instance, which would call the public service."""
    addresses = {
        "SONDEHUB_AMATEUR_URL": f"{url}/amateur/telemetry",
        "SONDEHUB_AMATEUR_STATION_POSITION_URL": f"{url}/amateur/listeners",
    }
    return type("Local", (uploader,), addresses)


def horus_packet(payload):
    now = datetime.now(UTC)
    place = {"latitude": 51.5, "longitude": -0.125, "altitude": 1200}
    return place | {"callsign": payload, "sequence_number": 42, "time": f"{now:%T}", "raw": "00FF"}


def stations(db, callsign):
    docs = [doc for doc in db.docs() if doc.get("data", {}).get("callsign") == callsign]
    return {doc["type"]: doc["data"] for doc in docs}


def test_the_real_horusdemodlib_with_an_account(shared_settings, private, shared_db):
    payload = unique("SKY")
    name, theirs = account(shared_settings, "listener")
    url = private.url.replace("//", "//{}:{}@".format(*archive_http(theirs).auth))
    uploader = pointed_at(url, SondehubAmateurUploader)(
        1, user_callsign=name, user_position=(52, 0.1, 9), user_antenna="Yagi", contact_email=EMAIL
    )
    try:
        uploader.add(horus_packet(payload) | {"snr": 7.5, "f_centre": 434.2e6, "satellites": 9})
        [row] = eventually(lambda: readings(shared_settings, payload))
    finally:
        uploader.close()
    fields = {"sats": 9, "sentence_id": 42}
    assert row["value"][:6] == [51.5, -0.125, 1200, [name], [[7.5, None, 434_200_000]], fields]
    station = stations(shared_db, name)
    assert station["listener_info"]["antenna"] == "Yagi"
    assert station["listener_telemetry"]["latitude"] == 52
    assert EMAIL not in json.dumps(shared_db.docs()) + private.output()


def test_the_real_pysondehub(shared_settings, public, shared_db):
    payload, callsign = unique("SKY"), unique("M0")
    uploader = pointed_at(public.url, Uploader)(callsign, upload_rate=1)
    try:
        time = datetime(2026, 3, 1, 12, 0, 0, 500_000, UTC)
        uploader.add_telemetry(payload, time, 51.5, -0.125, 1200, humidity=40, rssi=-90)
        uploader.upload_station_position(callsign, [52, 0.1, 30], mobile=True)
        [row] = eventually(lambda: readings(shared_settings, payload))
    finally:
        uploader.close()
    assert row["key"][1] == time.timestamp() * 1000
    assert row["value"][3:6] == [[callsign], [[None, -90, None]], {"humidity": 40}]
    assert stations(shared_db, callsign)["listener_telemetry"]["chase"] is True


def test_forty_real_receivers_send_one_packet_at_once(shared_settings, public, caplog):
    """The uploader logs an error for any reply but 200, and for one that is later than 6.1 s."""
    packet = horus_packet(unique("SKY"))
    local = pointed_at(public.url, SondehubAmateurUploader)
    uploaders = [local(user_callsign=f"L{n}", inhibit=True) for n in range(40)]
    with caplog.at_level(logging.INFO):
        at_once(lambda each: each.upload_telemetry([each.reformat_data(packet)]), uploaders)
    assert caplog.text.count("Uploaded 1 telemetry packets") == 40
    [point] = Archive(shared_settings).track(packet["callsign"])
    assert len(point.receivers) == 40


def test_one_transmission_by_every_route_is_one_point(shared_settings, public):
    payload = unique("T")
    text = sentence(f"{payload},1,12:00:00,51.5,-0.125,1200")
    old = {"time_created": "2026-03-01T12:00:01Z", "time_uploaded": datetime.now(UTC).isoformat()}
    public.http.put(upload_path(doc_id(text)), json=habitat_upload(text, "A", **old))
    raws = {"B": text.strip(), "C": "$$$" + text.strip(), "D": "%" + text[1:], "E": None}
    assert put(public, [record(payload, c, raw=raw) for c, raw in raws.items()]).status_code == 200
    [point] = Archive(shared_settings).track(payload)
    assert sorted(point.receivers) == list("ABCDE")


def test_a_record_overwrites_neither_a_parser_nor_another_receiver(shared_settings, public):
    payload = unique("T")
    text = sentence(f"{payload},1,12:00:00,51.5,-0.125,1200,3.1")
    put(public, [record(payload, "A", raw=text, batt=3.1, snr=5)])
    archive = Archive(shared_settings)
    archive.add(telem(text, None, batt=3.14, latitude=51.5))
    before = archive.get(doc_id(text))
    assert put(public, [record(payload, "B", raw=text, batt=0, lat=10, snr=1)]).status_code == 200
    after = archive.get(doc_id(text))
    assert (after["data"], after["receivers"]["A"]) == (before["data"], before["receivers"]["A"])
    [row] = readings(shared_settings, payload)
    assert (row["value"][0], row["value"][5]["batt"]) == (51.5, 3.14)


def test_bad_records_do_not_cost_the_good_one(shared_settings, public, shared_db):
    payload = unique("SKY")
    faults = {
        "lat": "51",
        "lon": 181,
        "alt": float("nan"),
        "datetime": "12:00",
        "payload_callsign": None,
        "uploader_callsign": "",
        "dev": False,
    }
    good = record(payload, temp=float("nan"), nested=[1], uploader_contact_email=EMAIL, batt=3)
    bad = [record(payload, "BAD", uploader_contact_email=EMAIL) | {k: v} for k, v in faults.items()]
    reply = put(public, [*bad, 7, record(payload, datetime="0001-01-01T00:00:00+01:00"), good])
    assert (reply.status_code, reply.json()["warnings"]) == (202, [])
    named = [error["error_message"].split()[2] for error in reply.json()["errors"]]
    assert named == [*faults, "a", "datetime"]
    [row] = readings(shared_settings, payload)
    assert (row["value"][3], row["value"][5]) == (["M0XYZ"], {"batt": 3})
    assert EMAIL not in reply.text + json.dumps(shared_db.docs())


def test_accounts_and_callsigns_hold(shared_settings, private, public):
    payload = unique("SKY")
    name, theirs = account(shared_settings, "listener")
    auth = archive_http(theirs).auth
    replies = [
        put(private, [record(payload, name)]),
        put(private, [record(payload, "OTHER")], auth=auth),
        put(public, [record(payload, name)]),
        private.http.put("/amateur/listeners", json={"uploader_callsign": name}),
        public.http.put("/amateur/listeners", json={"uploader_callsign": name}),
    ]
    assert [reply.status_code for reply in replies] == [401, 403, 403, 401, 403]
    assert readings(shared_settings, payload) == []


@pytest.mark.parametrize("position", [None, [None, None, None], [0, 0, 0], []])
def test_a_station_with_no_position(public, shared_db, position):
    station = {"uploader_callsign": unique("M0"), "uploader_position": position, "dev": False}
    assert public.http.put("/amateur/listeners", json=station).status_code == 200
    assert list(stations(shared_db, station["uploader_callsign"])) == ["listener_info"]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (gzip.compress(b"[" + b" " * 1_999_998 + b"]"), 200),
        (gzip.compress(b"[" + b" " * 1_999_999 + b"]"), 413),
        (gzip.compress(b"[]")[:-3], 400),
        (b"[]", 400),
        (gzip.compress(b"{}"), 400),
        (gzip.compress(b"[" * 100_000), 400),
    ],
    ids=["at the limit", "over it", "cut off", "not gzip", "no list", "nesting"],
)
def test_gzipped_bodies(public, body, status):
    reply = public.http.put("/amateur/telemetry", data=body, headers={"Content-Encoding": "gzip"})
    assert reply.status_code == status


@pytest.mark.parametrize(
    ("clock_days", "dated_days", "sends_date", "right_days"),
    [(1, 1, True, 0), (-13, -13, True, 0), (1, 1, False, 0), (1, 0, True, 0), (0, -9, True, -9)],
    ids=["fast", "slow", "fast with no Date", "dated by GPS", "old"],
)
def test_a_wrong_clock(shared_settings, public, clock_days, dated_days, sends_date, right_days):
    payload, now = unique("SKY"), datetime.now(UTC).replace(microsecond=0)
    clock, dated = (now + timedelta(days) for days in (clock_days, dated_days))
    sent = record(payload, datetime=dated.isoformat(), time_received=clock.isoformat())
    put(public, [sent], headers={"Date": format_datetime(clock)} if sends_date else {})
    [row] = readings(shared_settings, payload)
    assert row["key"][1] == (now + timedelta(right_days)).timestamp() * 1000


def test_a_date_that_has_not_come_cannot_take_over_the_page(shared_settings, public):
    payload, now = unique("SKY"), datetime.now(UTC)
    sent = record(payload, datetime="3922-01-01T12:00:00Z", time_received=now.isoformat())
    put(public, [sent], headers={"Date": format_datetime(now)})
    [row] = readings(shared_settings, payload)
    assert abs(row["key"][1] / 1000 - now.timestamp()) < 86_400


def test_what_another_try_could_mend_is_always_500(shared_settings, monkeypatch):
    monkeypatch.setattr(sondehub, "RETRY_SECONDS", 0.1)

    async def statuses(proxy):
        settings = replace(shared_settings, couchdb_urls=(proxy.url,))

        async with TestClient(TestServer(app.build(settings, True, 0.1))) as client:

            async def status(address):
                headers = {"X-Forwarded-For": address}
                reply = await client.put("/amateur/telemetry", json=[record("T")], headers=headers)
                return reply.status, (await reply.text())

            found = [await status("192.0.2.1"), await status("192.0.2.1")]
            proxy.cut_when = lambda _: True
            found.append(await status("192.0.2.2"))
            monkeypatch.setattr(sondehub, "ANSWER_SECONDS", 0.2)
            proxy.cut_when = lambda _: proxy.silence()
            return [*found, await status("192.0.2.3")]

    with Proxy(shared_settings.couchdb_urls[0]) as proxy:
        stored, *failed = asyncio.run(statuses(proxy))
    assert stored[0] == 200
    for (status, text), cause in zip(failed, ["limit", "is unavailable", "in time"], strict=True):
        assert (status, cause in text) == (500, True)

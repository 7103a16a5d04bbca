"""Every way that a sentence or a configuration arrives."""

import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from skyloft import Archive
from skyloft.archive.configurations import reparse
from skyloft.archive.configurations.following import ParsingService
from skyloft.couch import Database
from tests.configurations.builders import add, configuration, data_of, field, flight, hear, usual
from tests.support import (
    account,
    archive_http,
    command,
    doc_id,
    eventually,
    habitat_upload,
    received,
    sentence,
)
from tests.web.running import gateway, upload_path

POST = "/habitat/_design/payload_telemetry/_update/http_post"
IRIDIUM = {"imei": "300234010753370", "momsn": "12", "transmit_time": "21-03-06 09:05:09"}


def line(name, count=1, rest="7"):
    return sentence(f"{name},{count},09:05:03,51.5,-0.1,100,{rest}")


@pytest.fixture(scope="module")
def public(common_settings):
    with gateway(common_settings, "--public") as running:
        yield running


@contextmanager
def service(settings):
    stop = threading.Event()
    database = Database(account(settings, "parser")[1].couch(), settings.archive_db)
    threading.Thread(target=ParsingService(database, stop).run, daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def test_a_running_gateway_applies_a_change_at_once(common, public, name):
    for count, word in enumerate(("first", "second")):
        common.configurations.set(name, word)
        text = line(name, count)
        assert public.http.put(upload_path(doc_id(text)), json=habitat_upload(text)).ok
        assert data_of(common, text)[word] == 7
        assert common.get(doc_id(text))["_rev"].startswith("1-")


def test_a_rockblock_post_is_stored_and_answered_with_200(common, public, name):
    add(common, configuration(name, [*usual(), field("x")]))
    common.configurations.apply()
    text = line(name).strip()
    for data in (text.encode().hex(), text.encode().hex(), ""):
        assert (
            public.http.post(f"{POST}?from=SAT", data=IRIDIUM | {"data": data}).status_code == 200
        )
    assert data_of(common, text)["x"] == 7
    entry = common.get(doc_id(text))["receivers"]["SAT"]
    assert (entry["time_created"][:19], entry["form"]) == ("2021-03-06T09:05:09", IRIDIUM)
    assert "hex" in public.http.post(POST, data=IRIDIUM | {"data": "$$"}).json()["reason"]
    assert public.http.post(POST, data={"data": line(name, 2)}).status_code == 200
    assert list(common.get(doc_id(line(name, 2)))["receivers"]) == ["HTTP POST"]


def test_dl_fldigi_gets_its_two_lists(common, public, name):
    doc = configuration(name, usual())
    add(
        common,
        doc,
        flight(f"{name}-old", []),
        flight(f"{name}-no", [], "2090-01-02", approved=False),
    )
    add(common, flight(name, [doc["_id"], "missing"], "2090-01-01"))
    path = "/habitat/_design/flight/_view/end_start_including_payloads"
    query = "?include_docs=true&startkey=%5B3000000000%5D"
    rows = eventually(lambda: public.http.get(path + query).json()["rows"])
    assert [row["key"] for row in rows] == [[3786998399, 3786912000, name, n] for n in (0, 1, 1)]
    assert [row["doc"] and row["doc"]["_id"] for row in rows] == [name, doc["_id"], None]
    path = "/habitat/_design/payload_configuration/_view/name_time_created?include_docs=true"
    [row] = [row for row in public.http.get(path).json()["rows"] if row["id"] == doc["_id"]]
    assert (row["key"], row["doc"]["sentences"]) == ([name.title(), 1609459200], doc["sentences"])


def test_the_service_parses_what_listeners_store_directly(common, common_settings, name):
    common.configurations.set(name, "x")
    callsign, listening = account(common_settings, "listener")
    with Archive(listening) as listener:
        assert hear(listener, line(name, 1), callsign=callsign) == {}
        assert "x" in hear(common, line(name, 3))
        assert "x" in hear(listener, line(name, 3), callsign=callsign)
    with service(common_settings):
        path = upload_path(doc_id(line(name, 2))).removeprefix("/habitat")
        assert archive_http(listening).put(path, json=habitat_upload(line(name, 2), callsign)).ok
        eventually(lambda: all("x" in data_of(common, line(name, count)) for count in (1, 2)))


def test_the_service_finishes_a_sweep_that_was_cut_short(
    common, common_settings, name, monkeypatch
):
    def interrupt(done, total):
        raise KeyboardInterrupt

    monkeypatch.setattr(reparse, "BATCH", 2)
    monkeypatch.setattr(reparse, "BUSY_SECONDS", 0)
    texts = [line(name, count) for count in range(5)]
    common.add_many(map(received, texts))
    common.configurations.set(name, "old")
    # With its place past them, only a sweep can reach these sentences.
    reparse.Memo(common.database, "place").set(common.database.request("GET")["update_seq"])
    with pytest.raises(KeyboardInterrupt):
        common.configurations.set(name, "new", progress=interrupt)
    assert 0 < sum("old" in data_of(common, text) for text in texts) < 5
    with service(common_settings):
        eventually(lambda: all("new" in data_of(common, text) for text in texts))
    assert {common.get(doc_id(text))["_rev"][0] for text in texts} == {"3"}


def test_the_manuals_parser_keeps_running_at_a_parsers_address(common, common_settings, public):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    [code] = [c for c in re.findall(r"```python\n(.*?)```", page, re.S) if "unparsed()" in c]
    login = account(common_settings, "parser")[1].couchdb_urls[0].rpartition("@")[0]
    address = f"{login}@{public.url.removeprefix('http://')}"
    environ = command(replace(common_settings, couchdb_urls=(address,)))["env"]
    with subprocess.Popen([sys.executable, "-c", code], env=environ) as parser:
        try:
            for count in (1, 2):
                hear(common, line("OAK1", count, "garbled"))
                hear(common, text := line("OAK1", count, "-12.5,0A"))
                data = eventually(lambda text=text: data_of(common, text))
                assert (data["temperature"], data["heater"]) == (-12.5, True)
        finally:
            parser.kill()

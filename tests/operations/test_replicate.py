"""Two sites that are apart for a while."""

import json
from dataclasses import replace

import pytest

from skyloft import Archive
from skyloft.couch import Database
from skyloft.errors import SkyloftError
from skyloft.operations.heal import archive_healer
from skyloft.operations.replicate import links, start, stop
from tests.support import (
    account,
    archive_http,
    doc_id,
    eventually,
    info,
    needs_conda,
    received,
    run,
    sentence,
    telem,
)
from tests.web.running import gateway

TEXTS = [sentence(f"T,{n},12:00:0{n},51.5,-0.1,100") for n in range(9)]


@needs_conda
def test_sites_that_were_apart_end_with_the_same_complete_content(settings, own_servers):
    base, car = settings, own_servers
    for site, callsign, texts in ((base, "BASE", TEXTS[:6]), (car, "CAR", TEXTS[3:])):
        messages = [received(text, callsign) for text in texts]
        Archive(site).add_many(
            [*messages, telem(TEXTS[4], None, **{callsign: 1}), info(at=callsign)]
        )
    url = archive_http(account(base, "replicator")[1]).base
    assert (
        "--role replicator"
        in run(car, "replicate", archive_http(account(base, "viewer")[1]).base).stderr
    )
    for _ in range(2):
        assert run(car, "replicate", url).returncode == 0
    jobs = Database(car.couch(), "_replicator").page("_all_docs", include_docs=True)
    logins = {
        row["doc"][end]["auth"]["basic"]["username"] for row in jobs for end in ("source", "target")
    }
    assert (len(jobs), "admin" in logins) == (2, False)

    healers = [archive_healer(site) for site in (base, car)]

    def settled():
        quiet = not sum(healer.catch_up() for healer in healers)
        here, there = (archive_http(site).docs() for site in (base, car))
        conflicts = [row for healer in healers for row in healer.database.page("archive/conflicts")]
        return quiet and not conflicts and len(here) == 11 and here == there and here

    docs = {doc["_id"]: doc for doc in eventually(settled, 60)}
    heard = [sorted(docs[doc_id(text)]["receivers"]) for text in TEXTS]
    assert heard == [["BASE"]] * 3 + [["BASE", "CAR"]] * 3 + [["CAR"]] * 3
    assert {"BASE", "CAR"} <= docs[doc_id(TEXTS[4])]["data"].keys()

    Archive(base).add(received(TEXTS[0], "LATE"))
    eventually(lambda: "LATE" in Archive(car).get(doc_id(TEXTS[0]))["receivers"])
    status = run(car, "status", "--json").stdout
    assert [part["state"] for part in json.loads(status) if "replication" in part["name"]] == [
        "running"
    ] * 2
    assert archive_http(replace(base, couchdb_urls=(url,))).auth[1] not in status
    assert run(car, "replicate", "--stop", url).returncode == 0
    assert "replication" not in run(car, "status").stdout


@pytest.fixture(scope="module")
def base(shared_settings):
    with gateway(shared_settings, "--public") as running:
        yield running


def address(running, name, password):
    return running.url.replace("//", f"//{name}:{password}@") + "/"


@needs_conda
def test_replicating_through_a_gateway(shared_settings, base, settings, request):
    car = settings
    name, password = archive_http(account(shared_settings, "replicator")[1]).auth
    url = address(base, name, password)
    # Larger than the body of any upload.
    padding = {"metadata": {"note": "x" * 1_800}}
    Archive(car).add_many(received(TEXTS[0], f"C{n}", **padding) for n in range(1_200))
    Archive(shared_settings).add(received(TEXTS[1], "BASE"))
    start(car, url)
    request.addfinalizer(lambda: stop(car, url))
    assert (
        len(eventually(lambda: Archive(shared_settings).get(doc_id(TEXTS[0])))["receivers"])
        == 1_200
    )
    eventually(lambda: Archive(car).get(doc_id(TEXTS[1])))
    Archive(shared_settings).add(received(TEXTS[2], "LATE"))
    eventually(lambda: Archive(car).get(doc_id(TEXTS[2])))
    assert [(link.state, link.error) for link in links(car)] == [("running", None)] * 2

    jobs = Database(car.couch(), "_replicator")
    [pull] = [r["doc"] for r in jobs.page("_all_docs", include_docs=True) if "pull" in r["id"]]
    pull["source"]["auth"]["basic"]["password"] = "hunter2"
    jobs.put(pull)
    error = eventually(lambda: links(car)[0].error)
    assert ("password was refused" in error, "unauthorized" in error) == (True, True)
    assert "hunter2" not in error + base.output()


def test_a_gateway_that_cannot_be_replicated_with_says_why(shared_settings, base):
    replicator, viewer = (
        archive_http(account(shared_settings, role)[1]).auth for role in ("replicator", "viewer")
    )
    for url, cause in {
        base.url: "--role replicator",
        address(base, *viewer): "--role replicator",
        address(base, replicator[0], "wrong"): "refused the password",
        address(base, *replicator) + "other": "no archive named other",
        address(base, *replicator): "own address",
    }.items():
        with pytest.raises(SkyloftError, match=cause):
            start(shared_settings, url)


def test_a_replicator_reaches_the_archive_and_nothing_else(shared_settings, base):
    auth, listener = (
        archive_http(account(shared_settings, role)[1]).auth for role in ("replicator", "listener")
    )
    for path in ("/habitat", "/habitat/_changes", "/habitat/_local/00"):
        statuses = [base.http.get(path, auth=who).status_code for who in (None, listener)]
        assert statuses == [401, 404]
    for path in (
        "/_all_dbs",
        f"/{shared_settings.channels_db}/_changes",
        "/habitat/_security",
        "/habitat/%5Fsecurity",
        "/habitat/x%2F..%2F..%2F_all_dbs",
        "/habitat/_local/..%2F_security",
        "/habitat/_design/archive%2F_view%2Ftrack",
        "/habitat/_design/archive/_view/track",
    ):
        assert base.http.get(path, auth=auth).status_code == 404, path
    docs = [{"_id": id, "_rev": "1-a", "type": "junk"} for id in ("_design/x", "x")]
    reply = base.http.post(
        "/habitat/_bulk_docs", json={"docs": docs, "new_edits": False}, auth=auth
    )
    assert [row["error"] for row in reply.json()] == ["forbidden"] * 2

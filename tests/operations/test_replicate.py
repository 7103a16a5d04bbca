"""Two sites that are apart for a while."""

import json
from dataclasses import replace

from skyloft import Archive
from skyloft.couch import Database
from skyloft.operations.heal import archive_healer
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

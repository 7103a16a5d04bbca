"""Thinning a long track, and the feed that viewers share."""

import json
from dataclasses import replace
from datetime import UTC, datetime

from skyloft.flights.exports.track import Track
from skyloft.web.tracker import summaries
from tests.proxy import Proxy
from tests.support import Http, fly, received
from tests.web.running import gateway

NOON = datetime(2020, 6, 1, 12, tzinfo=UTC)


def test_a_thinned_track_and_a_sketch_keep_both_ends_and_the_peak(archive, monkeypatch):
    monkeypatch.setattr(summaries, "RUNS", 10)
    monkeypatch.setattr(summaries, "SKETCH_ABOVE", 100)
    fly(archive, "T", NOON, [30000 - 7 * abs(n - 333) for n in range(600)])
    for sketch in (True, False):
        overview = summaries.overview(Track(archive, "T"), sketch)
        altitudes = [point[3] for point in overview["points"]]
        assert (altitudes[0], max(altitudes), altitudes[-1]) == (27669, 30000, 28138)
        assert (len(altitudes) < 35, overview["count"]) == (True, 600)
        assert overview["receptions"] == (None if sketch else [("M0XYZ", 600)])


def test_all_viewers_share_one_changes_feed(settings, archive):
    with Proxy(settings.couchdb_urls[0]) as proxy:
        sent = []
        proxy.cut_when = sent.append
        with gateway(replace(settings, couchdb_urls=(proxy.url,)), "--public") as running:
            replies = [Http(running.url).get("/api/events", stream=True) for _ in range(20)]
            streams = [(json.loads(line[5:]) for line in r.iter_lines() if line) for r in replies]
            assert {next(stream)["state"] for stream in streams} == {"load"}
            archive.add(received())
            heard = [next(e for e in stream if e["sentences"])["sentences"] for stream in streams]
    assert [sentences[0]["point"][1:] for sentences in heard] == [[51.5, -0.1, 100]] * 20
    assert len([data for data in sent if b"/_changes" in data and b"include_docs" in data]) < 5

"""What the gateway does for its viewers, with no browser."""

import asyncio
import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from skyloft.web.tracker.thinning import thin
from skyloft.web.tracker.topics import GZIP_HEADER, Topic
from tests.proxy import Proxy
from tests.support import fly
from tests.tracker.support import launch, now
from tests.web.running import gateway


@given(st.integers(0, 30_000), st.integers(0, 1000))
def test_thinning_keeps_the_ends_and_the_extremes_and_only_its_end_changes(count, seed):
    values = np.random.default_rng(seed).normal(size=count + 2)
    chosen, before = thin(100, values), thin(100, values[:-1])
    assert {0, count + 1, values.argmin(), values.argmax()} <= set(chosen)
    assert len(chosen) <= 301
    if (count + 1) % 100:
        assert list(chosen[: len(before) - 3]) == list(before[:-3])


def test_a_value_is_worked_out_once_and_nothing_is_queued_for_one_who_does_not_read():
    builds = []

    def build():
        builds.append(len(builds))
        return {"rows": list(builds)}

    def unpack(lines):
        return json.loads(zlib.decompressobj(31).decompress(GZIP_HEADER + lines))["x"]

    async def watch():
        with ThreadPoolExecutor() as workers:
            topic = Topic("x", workers, build, None)
            topic.viewers.update(viewers := [asyncio.Event() for _ in range(100)])
            for _ in range(3):
                await asyncio.gather(*(viewer.wait() for viewer in viewers))
                for viewer in viewers:
                    viewer.clear()
                    topic.refresh()
            topic.close()
            return topic

    topic = asyncio.run(watch())
    assert builds == [0, 1, 2]
    assert topic.since(3) == b""
    assert unpack(topic.since(2)) == {"keys": {"rows": {"keep": 2, "add": [2]}}, "gone": []}
    assert unpack(topic.since(1)) == {"is": {"rows": [0, 1, 2]}}
    assert topic.since(0) is topic.since(1)


def test_a_long_flight_is_sketched_with_its_peak_before_it_is_read(archive, public):
    truth, _ = launch(archive, "LONG", now() - timedelta(days=2), interval=2.5)
    with public.http.get("/api/events", stream=True) as events:
        lines = map(json.loads, events.iter_lines())
        changes = (line["flight"] for line in lines if "flight" in line)
        first, second = next(changes)["is"], next(changes)
    assert (first["sketch"], first["highest"]) == (True, truth.altitude.max())
    assert len(first["track"]) < len(truth.time) / 5
    assert second["gone"] == ["sketch"]


def told(events, name):
    return (line[name]["is"] for line in map(json.loads, events.iter_lines()) if name in line)


def test_a_link_to_a_bench_test_opens_the_flight_that_followed(archive, public):
    truth, _ = launch(archive, "BENCH", now() - timedelta(days=9))
    bench = truth.launch.time - timedelta(hours=1)
    fly(archive, "BENCH", bench, [20, 20, 20])

    def opened(time):
        query = {"payload": "BENCH", "flight": f"{time:%FT%TZ}"}
        with public.http.get("/api/events", params=query, stream=True) as events:
            return next(told(events, "flight")).get("address")

    assert opened(bench) == archive.flight("BENCH").address
    assert opened(bench - timedelta(hours=1)) is None


def test_pages_are_told_when_couchdb_is_lost(shared_settings):
    network = Proxy(shared_settings.couchdb_urls[0])
    with (
        gateway(replace(shared_settings, couchdb_urls=(network.url,)), "--public") as running,
        running.http.get("/api/events", stream=True) as events,
    ):
        troubles = (pulse["trouble"] for pulse in told(events, "pulse"))
        with network:
            assert next(troubles) is None
        assert next(filter(None, troubles)) == "Database down"

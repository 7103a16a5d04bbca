"""What the gateway does for its viewers, with no browser."""

import asyncio
import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from skyloft.web.tracker.thinning import thin
from skyloft.web.tracker.topics import GZIP_HEADER, Topic
from tests.tracker.support import launch, now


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

"""Parsing by a configuration, against habitat's `add_listener` followed by its parser daemon"""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks import data, load
from benchmarks.bench import Bench, command, seconds
from skyloft.archive.store import Store
from skyloft.couch import Database, Json
from skyloft.settings import Settings
from skyloft.testing.scratch import scratch_databases

_DEGREES = {"sensor": "stdtelem.coordinate", "format": "dd.dddd"}
CONFIGURATION: Json = {
    "_id": "imported",
    "type": "payload_configuration",
    "name": "Imported",
    "time_created": "2020-01-01T00:00:00Z",
    "sentences": [
        {
            "protocol": "UKHAS",
            "callsign": "IMPORTED",
            "checksum": "crc16-ccitt",
            "fields": [
                {"name": "sentence_id", "sensor": "base.ascii_int"},
                {"name": "time", "sensor": "stdtelem.time"},
                {"name": "latitude", **_DEGREES},
                {"name": "longitude", **_DEGREES},
                {"name": "altitude", "sensor": "base.ascii_int"},
                {"name": "satellites", "sensor": "base.ascii_int"},
                {"name": "temperature", "sensor": "base.ascii_float"},
            ],
        }
    ],
}


def store_rate(store: Store, payload: str, sentences: int) -> float:
    messages = [sentence.message(0) for sentence in data.flight(sentences, payload)]
    elapsed = seconds(lambda: store.add_many(messages))
    last = store.get(store.add(messages[-1]).id or "") or {}
    if ("temperature" in last["data"]) == (payload == "PLAIN"):
        raise RuntimeError(f"{payload} was stored as {last}")
    return sentences / elapsed


def habitat_rate(url: str, peer: Database, sentences: int) -> float:
    flight = list(data.flight(sentences, "IMPORTED"))
    started = time.perf_counter()
    load.send(url, ([load.upload(sentence)] for sentence in flight), 8)
    for sentence in reversed(flight):
        while "_parsed" not in (peer.get(sentence.id) or {})["data"]:
            if time.perf_counter() - started > 120:
                raise RuntimeError("habitat's parser has stopped")
            time.sleep(0.05)
        # Its parser takes each shard's changes in order, so the last few stand for all.
        if sentence is flight[-min(20, sentences)]:
            break
    return sentences / (time.perf_counter() - started)


def reparse(bench: Bench, settings: Settings, store: Store, sentences: int) -> None:
    store.add_many(sentence.message(0) for sentence in data.flight(sentences, "STORED"))
    bench.settle()
    waits = []
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(command, settings, "payload", "set", "STORED", "--fields", "a,b")
        for sentence in data.flight(10**6):
            waits.append(1000 * seconds(partial(store.add, sentence.message(0))))
            time.sleep(0.1)
            if running.done():
                break
    elapsed, memory = running.result()
    bench.report(f"`payload set` on {sentences:,} stored sentences", sentences / elapsed, "/s")
    bench.report("Its peak memory", memory, "MB", "flat")
    bench.report("A live upload meanwhile, median", statistics.median(waits), "ms")
    bench.report("The slowest", max(waits), "ms")


def run(bench: Bench) -> None:
    sentences = 800 * bench.scale
    with scratch_databases(bench.servers) as settings, Store(settings) as store:
        store.configurations.add([CONFIGURATION])
        store.configurations.set("NAMED", "satellites,temperature:°C")
        rate = partial(store_rate, store, sentences=sentences)
        with bench.peer([CONFIGURATION]) as peer, bench.habitat.parsing(bench.stock, peer.name):
            theirs = partial(habitat_rate, bench.url(peer.name), peer)
            theirs(20)
            work = f"Storing and parsing {sentences:,} sentences"
            bench.compare(work, partial(rate, "IMPORTED"), partial(theirs, 100), "5x")
        for payload, how in (("NAMED", "`payload set`"), ("IMPORTED", "habitat's configuration")):
            work = f"The same by {how}, against our storing alone"
            bench.compare(work, partial(rate, payload), partial(rate, "PLAIN"), "0.83x")
        reparse(bench, settings, store, sentences)

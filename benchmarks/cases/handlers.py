"""Single handler calls on 8 connections"""

from functools import partial

import orjson

from benchmarks import data, load
from benchmarks.bench import Bench
from skyloft.couch import Database
from skyloft.testing.scratch import scratch_databases

EMPTY = {
    "_id": "_design/payload_telemetry",
    "validate_doc_update": "function () {}",
    "updates": {"add_listener": "function (doc, req) { return [{ _id: req.id }, 'OK']; }"},
}


def add_listener(url: str, calls: int) -> float:
    return load.send(url, ([load.upload(s)] for s in data.flight(calls)), 8).rate


def received_telem(url: str, calls: int) -> float:
    path = "/_design/archive/_update/received_telem"
    jobs = ([(f"{path}/{s.id}", orjson.dumps(s.message(0)))] for s in data.flight(calls))
    return load.send(url, jobs, 8).rate


def run(bench: Bench) -> None:
    calls = 200 * bench.scale
    with (
        scratch_databases(bench.servers) as settings,
        bench.peer() as peer,
        bench.databases() as spare,
    ):
        empty = Database(spare.couch(), spare.archive_db)
        empty.create()
        empty.put(EMPTY)
        ours = bench.url(settings.archive_db)
        for url in (ours, bench.url(empty.name), bench.url(peer.name)):
            add_listener(url, 100)
        for name, call, against, other, aim in (
            ("`received_telem`", received_telem, "an empty handler and validator", empty, "0.9x"),
            ("`add_listener`", add_listener, "an empty handler and validator", empty, "0.9x"),
            ("`add_listener`", add_listener, "habitat", peer, ""),
        ):
            theirs = partial(add_listener, bench.url(other.name), calls)
            bench.compare(
                f"{name}, {calls:,} calls, against {against}",
                partial(call, ours, calls),
                theirs,
                aim,
            )

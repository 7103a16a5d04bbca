"""Against CouchDB's ceiling; single handler calls are on 8 connections"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import orjson

from benchmarks import data, load
from benchmarks.bench import Bench, seconds
from benchmarks.cases.ingest import habitat, through_python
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


def bulk_docs(database: Database, count: int) -> float:
    """Finished documents, with no merging, two batches at a time."""
    docs = [
        {"_id": s.id, "data": {"_raw": s.raw}, "receivers": {"M0X0": s.entry(0)}}
        for s in data.flight(count)
    ]
    batches = [docs[start : start + 400] for start in range(0, count, 400)]
    with ThreadPoolExecutor(2) as pool:
        return count / seconds(lambda: list(pool.map(database.save, batches)))


def run(bench: Bench) -> None:
    calls = 300 * bench.scale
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
            ("`received_telem`", received_telem, "an empty handler and validator", empty, "0.95x"),
            ("`add_listener`", add_listener, "an empty handler and validator", empty, "0.95x"),
            ("`add_listener`", add_listener, "habitat", peer, "1x"),
        ):
            theirs = partial(add_listener, bench.url(other.name), calls)
            bench.compare(
                f"{name}, {calls:,} calls, against {against}",
                partial(call, ours, calls),
                theirs,
                aim,
            )
        count = 1_200 * bench.scale
        ceiling = partial(bulk_docs, empty, count)
        work = f"{count:,} documents, `_bulk_docs` through an empty validator"
        bench.compare(
            f"{work}, against habitat", ceiling, partial(habitat, bench.url(peer.name), 300, 1)
        )
        bench.compare(
            f"`Archive`, against {work}", partial(through_python, settings, count, 1), ceiling
        )

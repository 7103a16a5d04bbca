"""Indexes and reading, against habitat's views; parsed sentences with three receivers"""

import secrets
import time
from collections.abc import Callable
from functools import partial

import urllib3

from benchmarks import data
from benchmarks.bench import Bench, command, fill, indexed, seconds
from skyloft.archive.queries import stretch
from skyloft.couch import Database
from skyloft.design import stage
from skyloft.flights.archive import Archive
from skyloft.flights.exports import FORMATS
from skyloft.operations.deploying import deploy


def rebuild(database: Database, count: int) -> float:
    """Documents a second through all of a database's indexes, which a new option makes stale."""
    designs = indexed(database)
    for design in designs:
        database.put(design | {"options": {"round": secrets.token_hex(4)}})
    return count / sum(seconds(partial(stage.touch, database, design)) for design in designs)


def habitat_track(database: Database) -> float:
    started = time.perf_counter()
    query = {"startkey": ["T"], "endkey": ["T", {}], "include_docs": True}
    return len(database.page("payload_telemetry/payload_time", **query)) / (
        time.perf_counter() - started
    )


def run(bench: Bench) -> None:
    count = 5_000 * bench.scale
    docs = [sentence.document(3) for sentence in data.flight(count, "T")]
    with bench.databases() as settings, bench.peer(docs) as peer, Archive(settings) as archive:
        ours = archive.database
        fill(ours, docs)
        deploy(settings)
        bench.compare(
            f"Building all indexes, {count:,} documents",
            partial(rebuild, ours, count),
            partial(rebuild, peer, count),
            "5x",
        )

        ways = {
            "the view": lambda: ours.page("archive/track", **stretch("T"), reduce=False),
            "`Archive.track`": lambda: list(Archive(ours).track("T")),
            "`track --format json`": lambda: command(settings, "track", "T", "--format", "json"),
        }
        for name, way in ways.items():
            bench.compare(
                f"A track of {count:,} points through {name}",
                partial(_rate, count, way),
                partial(habitat_track, peer),
                "3x",
                rounds=1,
            )
        for format in [name for name in FORMATS if name not in {"table", "json"}]:
            elapsed, memory = command(settings, "track", "T", "--format", format)
            bench.report(
                f"`track --format {format}`, {count:,} points",
                count / elapsed,
                f"/s in {memory:.0f} MB",
            )
        with bench.gateway(settings) as url:
            download = partial(urllib3.request, "GET", f"{url}/export?payload=T&format=kml")
            bench.report(f"KML download, {count:,} points", _rate(count, download), "/s")
        for name in ("payloads", "listeners"):
            bench.report(f"`{name}`, {count:,} documents", command(settings, name)[0], "s")
        archive.forget()
        work = f"`payloads` with no summary kept, {count:,} documents"
        bench.report(work, command(settings, "payloads")[0], "s")
        index = ours.request("GET", "/_design/archive/_info")["view_index"]
        for name, sizes in (("Database", ours.request("GET")["sizes"]), ("Index", index["sizes"])):
            bench.report(
                f"{name} size when compact, {count:,} documents",
                sizes["active"] / count,
                "bytes each",
            )


def _rate(count: int, work: Callable[[], object]) -> float:
    return count / seconds(work)

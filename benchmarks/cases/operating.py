"""Deploying, backing up, healing and starting"""

import statistics
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks import data
from benchmarks.bench import Bench, command, fill, seconds
from skyloft.design.project import Project
from skyloft.errors import SkyloftError
from skyloft.flights.archive import Archive
from skyloft.operations.deploying import apply, deploy, project, push
from skyloft.servers.probes import answers, wait_until
from skyloft.servers.process import Process
from skyloft.settings import Settings
from skyloft.state import State


def with_changed_view(settings: Settings, mark: str) -> Project:
    changed = project(settings)
    texts = next(design for design in changed.designs if design.name == "archive").texts
    texts["views/track/map"] = texts["views/track/map"].replace("{", f"{{ // {mark}", 1)
    return changed


def under_load(archive: Archive, change: Callable[[], object]) -> tuple[float, int]:
    """The slowest read in ms and the failed requests, for a reader and a writer during `change`."""
    stop, reads, failures = threading.Event(), [0.0], []
    messages = (sentence.message(0) for sentence in data.flight(100_000))

    def keep(work: Callable[[], object]) -> None:
        while not stop.wait(0.05):
            try:
                work()
            except SkyloftError as error:
                failures.append(error)

    def read() -> None:
        reads.append(
            seconds(lambda: archive.database.page("archive/track", reduce=False, limit=100))
        )

    with ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(keep, read), pool.submit(keep, lambda: archive.add(next(messages)))]
        try:
            change()
            read()
        finally:
            stop.set()
    for client in clients:
        client.result()
    return 1000 * max(reads), len(failures)


def kill_and_wait(home: Path, server: str) -> None:
    Process(home, server).stop(kill=True)
    wait_until(partial(answers, State.load(home), server), lambda: True, lambda: "it stayed down")


def starting(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(Path(folder))
        times = []
        try:
            for _ in range(4):
                command(settings, "down")
                times.append(command(settings, "up")[0])
            back = seconds(partial(kill_and_wait, settings.home, "couchdb"))
        finally:
            command(settings, "down")
        bench.report("`up` from stopped", statistics.median(times[1:]), "s", "under 3")
        bench.report("CouchDB answers again after SIGKILL", back, "s", "under 10")
        bench.report(
            "`--help`",
            statistics.median(command(settings, "--help")[0] for _ in range(9)),
            "s",
            "under 0.3",
        )


def run(bench: Bench) -> None:
    if bench.scale == 1:
        starting(bench)
    count = 2_500 * bench.scale
    sentences = list(data.flight(count))
    with bench.databases() as settings, Archive(settings) as archive:
        fill(archive.database, (sentence.document(3) for sentence in sentences))
        deploy(settings)
        archive.count("T")
        for name, way in (("`deploy`", apply), ("a plain `couchapp push`", push)):
            slowest, failed = under_load(
                archive, partial(way, settings, with_changed_view(settings, name))
            )
            work = f"Slowest read while {name} changes a view, {count:,} documents"
            bench.report(work, slowest, f"ms; {failed} failed")

        file = settings.home / f"backup-{count}.gz"
        elapsed, memory = command(settings, "backup", file)
        bench.report(f"`backup`, {count:,} documents", count / elapsed, f"/s in {memory:.0f} MB")
        with bench.databases() as empty:
            deploy(empty, checked=False)
            bench.settle()
            elapsed, memory = command(empty, "restore", file)
        work = f"`restore`, {count:,} documents"
        bench.report(work, count / elapsed, f"/s in {memory:.0f} MB", "1,200")

        rivals = [sentence.document(4) | {"_rev": "1-0"} for sentence in sentences[: count // 5]]
        archive.database.save(rivals, new_edits=False)
        bench.settle()
        bench.report(
            f"`heal`, {len(rivals):,} conflicts",
            len(rivals) / command(settings, "heal")[0],
            "/s",
            "500",
        )

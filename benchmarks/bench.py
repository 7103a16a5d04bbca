"""The servers that every case shares, and the ways of timing things on them."""

import itertools
import os
import secrets
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from benchmarks.peer import Habitat
from skyloft.couch import Couch, Database, Json
from skyloft.design import stage
from skyloft.operations.services import SERVICES, Gateway
from skyloft.operations.stack import Stack
from skyloft.servers.probes import http_answers
from skyloft.servers.process import Process, free_port
from skyloft.servers.supervisor import Supervisor
from skyloft.settings import Settings


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def fill(database: Database, docs: Iterable[Json]) -> None:
    """Load documents. It is quick before there is a validator."""
    database.create()
    docs = iter(docs)
    while page := list(itertools.islice(docs, 5_000)):
        if refused := [row for row in database.save(page) if "error" in row]:
            raise RuntimeError(refused[0])


def indexed(database: Database) -> list[Json]:
    """The design documents that have views."""
    rows = database.page("_all_docs", startkey="_design/", endkey="_design0", include_docs=True)
    return [row["doc"] for row in rows if row["doc"].get("views", {}).keys() - {"lib"}]


def command(settings: Settings, *args: str | Path) -> tuple[float, float]:
    """Run the command line, and return its seconds and its peak memory in MB."""
    started, peak = time.perf_counter(), 0
    with psutil.Popen(
        [sys.executable, "-m", "skyloft", *args],
        env=os.environ | settings.environ(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    if process.returncode:
        raise RuntimeError(f"skyloft {args} failed")
    return time.perf_counter() - started, peak / 1e6


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


@dataclass
class Bench:
    servers: Settings
    habitat: Habitat
    #: The address of the CouchDB that habitat runs on.
    stock: str
    #: 1 for the usual size, 10 for the large one.
    scale: int = 1

    @property
    def rounds(self) -> int:
        return 3 if self.scale == 1 else 1

    def report(self, work: str, value: float, unit: str, aim: str = "") -> None:
        print(f"| {work} | {_figure(value)} {unit} | | | {aim} |", flush=True)

    def compare(
        self,
        work: str,
        ours: Callable[[], float],
        peer: Callable[[], float],
        aim: str = "",
        unit: str = "/s",
        rounds: int = 0,
    ) -> None:
        """Alternate the two, and report the median of the rounds' ratios.

        A figure is a rate if `unit` is /s, and otherwise a time. A ratio above 1 favours skyloft.
        """
        turns = [self._turn(side) for _ in range(rounds or self.rounds) for side in (peer, ours)]
        theirs, mine = turns[::2], turns[1::2]
        ratios = [m / t for m, t in zip(mine, theirs, strict=True)]
        ratio = statistics.median(ratios) ** (1 if unit == "/s" else -1)
        figures = (f"{_figure(statistics.median(each))} {unit}" for each in (mine, theirs))
        print(
            f"| {work} | {' | '.join(figures)} | {ratio:.{2 if ratio < 3 else 1}f}x | {aim} |",
            flush=True,
        )

    def _turn(self, side: Callable[[], float]) -> float:
        self.settle()
        return side()

    def settle(self) -> None:
        """Finish both servers' indexing and compaction, or they would run in the other's turn."""
        for couch in (self.servers.couch(), Couch(self.stock)):
            for name in couch.request("GET", "/_all_dbs"):
                for design in indexed(database := Database(couch, name)) if name[0] != "_" else ():
                    stage.touch(database, design)
            while any(t["type"] != "replication" for t in couch.request("GET", "/_active_tasks")):
                time.sleep(0.1)

    @contextmanager
    def databases(self) -> Iterator[Settings]:
        """Names for databases that are not made yet, and are removed afterwards."""
        name = f"bench_{secrets.token_hex(4)}"
        try:
            yield replace(self.servers, archive_db=name, channels_db=f"{name}_channels")
        finally:
            couch = self.servers.couch()
            for database in couch.request("GET", "/_all_dbs"):
                if database.startswith(name):
                    Database(couch, database).request("DELETE")

    @contextmanager
    def peer(self, docs: Iterable[Json] = ()) -> Iterator[Database]:
        """A database on the stock server with these documents, and then habitat's design."""
        database = Database(Couch(self.stock), f"peer_{secrets.token_hex(4)}")
        try:
            fill(database, docs)
            self.habitat.deploy(self.stock, database.name)
            yield database
        finally:
            database.request("DELETE")

    def url(self, database: str) -> str:
        server = self.stock if database.startswith("peer_") else self.servers.couchdb_urls[0]
        return f"{server}/{database}"

    @contextmanager
    def up(self) -> Iterator[Settings]:
        """An empty archive with every service beside it, as `skyloft up --public` runs them."""
        with self.databases() as settings:
            try:
                yield Stack(settings).up(Gateway(public=True), ports={})
            finally:
                Supervisor(settings.home).stop(SERVICES)

    @contextmanager
    def service(self, settings: Settings, *args: str) -> Iterator[Process]:
        process = Process(settings.home, args[0])
        process.start([sys.executable, "-m", "skyloft", *args], settings.environ())
        try:
            yield process
        finally:
            process.stop()

    @contextmanager
    def gateway(self, settings: Settings) -> Iterator[str]:
        """Every client here has one address, so the rate limit for a client is lifted."""
        url = f"http://127.0.0.1:{free_port()}"
        options = ("--public", "--port", url.rpartition(":")[2], "--rate", "1e6")
        with self.service(settings, "serve", *options) as process:
            process.wait_until(lambda: http_answers(url, "/health"))
            yield url

"""A large archive, and a long file"""

from functools import partial

from benchmarks import data
from benchmarks.bench import Bench, fill
from benchmarks.cases.ingest import ingest, through_command
from skyloft.couch import Database
from skyloft.operations.deploying import deploy
from skyloft.testing.scratch import scratch_databases


def into_empty(bench: Bench) -> float:
    with scratch_databases(bench.servers) as settings:
        return through_command(settings, 3_000, 1)


def run(bench: Bench) -> None:
    count = 15_000 * bench.scale
    with bench.databases() as settings:
        fill(
            Database(settings.couch(), settings.archive_db),
            (s.document(1) for s in data.flight(count)),
        )
        deploy(settings)
        full = partial(through_command, settings, 3_000, 1)
        work = f"`ingest` into {count:,} documents, against an empty archive"
        bench.compare(work, full, partial(into_empty, bench), "0.7x", rounds=3)
    with scratch_databases(bench.servers) as settings:
        _, memory = ingest(settings, count // 10, 10)
    bench.report(f"`ingest` of {count:,} messages: memory", memory, "MB", "under 150")

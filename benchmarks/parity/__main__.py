"""`python -m benchmarks.parity [COUNT]` fails if any difference is not one of habitat's bugs."""

import sys

import click

from benchmarks.parity.compare import compare
from benchmarks.peer import Habitat
from skyloft.couch import Database
from skyloft.testing.scratch import scratch_databases, scratch_servers


@click.command()
@click.argument("count", default=10_000)
def main(count: int) -> None:
    with scratch_servers() as servers, scratch_databases(servers) as settings:
        tally = compare(Database(settings.couch(), settings.archive_db), Habitat(), count)
    print(*tally.unexplained[:20], sep="\n")
    print(f"{tally.same} of {count} are the same, {tally.refused} of them refused by both.")
    print(f"{tally.explained} differ by habitat's bugs, of which a pair may hold several:")
    for bug, cases in tally.bugs.most_common():
        print(f"{cases:7} {bug}")
    print(f"{len(tally.unexplained)} differ otherwise.")
    sys.exit(bool(tally.unexplained))


main()

"""`python -m benchmarks [--size usual|large] [CASE...]` prints Markdown tables."""

import importlib
import pkgutil
import sys
import time
import traceback

import click

from benchmarks import cases
from benchmarks.bench import Bench
from benchmarks.peer import Habitat
from benchmarks.stock import stock_couchdb
from skyloft.testing.scratch import scratch_servers

CASES = [module.name for module in pkgutil.iter_modules(cases.__path__)]
SIZES = {"usual": 1, "large": 10}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(CASES))
@click.option("--size", "sizes", multiple=True, type=click.Choice(list(SIZES)), default=list(SIZES))
def main(names: tuple[str, ...], sizes: tuple[str, ...]) -> None:
    habitat = Habitat()
    habitat.register()
    failed = []
    for name in names or CASES:
        case = importlib.import_module(f"{cases.__name__}.{name}")
        started = time.monotonic()
        print(f"\n### {case.__doc__}\n")
        print("| Work | skyloft | Peer | Ratio | Aim |\n|---|---|---|---|---|")
        try:
            with scratch_servers() as servers, stock_couchdb() as stock:
                for size in sizes:
                    case.run(Bench(servers, habitat, stock, SIZES[size]))
        except Exception:  # The other cases' figures are still worth having.
            traceback.print_exc()
            failed.append(name)
        print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    if failed:
        sys.exit(f"These cases failed: {', '.join(failed)}")


main()

"""Results go to standard output; progress and messages go to standard error."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any

import click
import orjson

from skyloft.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def say(message: str) -> None:
    click.echo(printable(message), err=True)


def print_json(value: Any) -> None:
    click.echo(orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z))


def cell(value: Any) -> str:
    """A value as a table shows it."""
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%d %H:%M:%SZ")
    if isinstance(value, list | tuple):
        return ", ".join(map(cell, value))
    if isinstance(value, Mapping):
        return ", ".join(f"{cell(key)}: {cell(item)}" for key, item in value.items())
    return "-" if value is None else printable(str(value))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    lines = [[column.upper() for column in columns], *([cell(v) for v in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    click.echo("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def print_records(
    records: Sequence[Any], as_json: bool, empty: str, hide: Sequence[str] = ()
) -> None:
    """Dataclass instances, as JSON or as a table. `empty` is the message for an empty table."""
    if as_json:
        print_json(records)
    elif records:
        columns = [name for name in records[0].__dataclass_fields__ if name not in hide]
        print_table(columns, ([getattr(record, c) for c in columns] for record in records))
    else:
        say(empty)


def print_counts(counts: Mapping[str, int], what: str, as_json: bool) -> None:
    if as_json:
        print_json(dict(counts))
    else:
        click.echo(f"{what}: {', '.join(f'{count} in {name}' for name, count in counts.items())}")


def progress() -> "Progress":
    """Progress bars that show only on a terminal, and vanish when done."""
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())


@contextmanager
def index_progress() -> Iterator[Callable[[str, float], None]]:
    """A callback that draws a bar for each index while it is built."""
    with ExitStack() as stack:
        bars = cache(lambda: stack.enter_context(progress()))
        task = cache(lambda name: bars().add_task(f"Indexing {name}", total=1))
        yield lambda name, share: bars().update(task(name), completed=share)


def start_logging() -> None:
    """For commands that keep running."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("skyloft").setLevel(logging.INFO)

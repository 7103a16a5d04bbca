"""`ingest`."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from skyloft.cli import cli
from skyloft.cli.output import json_option, print_json, progress, say

if TYPE_CHECKING:
    from rich.progress import Progress

    from skyloft.receivers.run import Source

_DAY = click.DateTime(["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%d.%m.%Y"])


@cli.command()
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, allow_dash=True)
)
@click.option("--callsign", help="Who heard the sentences in a log.")
@click.option("--date", type=_DAY, metavar="YYYY-MM-DD", help="The first day of a log, in UTC.")
@json_option
def ingest(files: tuple[str], callsign: str | None, date: datetime | None, as_json: bool) -> None:
    """Store receiver logs, messages, or habitat's dumps and CSV.

    FILES are read as streams, and - is standard input.

    Example: skyloft ingest flight.log --callsign M0XYZ --date 2027-01-02
    """
    from skyloft.archive.store import Store
    from skyloft.receivers.run import Ingest

    if date and date.date() > datetime.now(UTC).date() + timedelta(days=1):
        raise click.UsageError(f"--date {date:%F} is in the future; is it year, month, day?")
    run = Ingest(callsign, date.date() if date else None, say)
    with Store() as archive, progress() as bars:
        archive.database.request("GET")  # Fail now, not when a quiet pipe first speaks.
        run.store(archive, _open(files, bars))
    counts = asdict(run.counts)
    if as_json:
        print_json(counts)
    else:
        click.echo(", ".join(f"{count} {name}" for name, count in counts.items()))
    if run.counts.refused:
        sys.exit(1)


def _open(files: tuple[str], bars: "Progress") -> Iterator["Source"]:
    from skyloft.receivers.run import Source

    for name in files:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
            status = os.fstat(file.fileno())
            if stat.S_ISREG(status.st_mode):
                watched = bars.wrap_file(file, status.st_size, description=Path(name).name)
                stream: io.BufferedReader = io.BufferedReader(cast(Any, watched))
                yield Source(name, stream, datetime.fromtimestamp(status.st_mtime, UTC))
            else:
                yield Source(name, cast(io.BufferedReader, file), None)

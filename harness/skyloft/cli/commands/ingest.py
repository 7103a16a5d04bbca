"""`ingest`."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, date, datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from skyloft.cli import cli
from skyloft.cli.commands.payload import parsing_progress
from skyloft.cli.output import json_option, print_json, progress, say

if TYPE_CHECKING:
    from rich.progress import Progress

    from skyloft.receivers.run import Source


def _day(_context: click.Context, _option: click.Parameter, text: str | None) -> date | None:
    if text is None:
        return None
    from skyloft.receivers.files.times import readings

    days = sorted(set(readings(text.strip()).values()))
    if not days:
        raise click.BadParameter(f"{text[:40]!r} is in the future, or is not like 2027-01-02.")
    if len(days) > 1:
        raise click.BadParameter(f"{text!r} is ambiguous; write {' or '.join(map(str, days))}.")
    return days[0]


def _zone(_context: click.Context, _option: click.Parameter, text: str | None) -> tzinfo | None:
    if text is None:
        return None
    from skyloft.receivers.files.times import zone_named

    if not (zone := zone_named(text)):
        raise click.BadParameter(f"{text!r} is not like Europe/London, EDT or +02:00.")
    return zone


@cli.command()
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, allow_dash=True)
)
@click.option("--callsign", help="Who heard it, for files that do not say.")
@click.option(
    "--date", "day", callback=_day, metavar="YYYY-MM-DD", help="The first day of a log, in UTC."
)
@click.option("--payload", metavar="NAME", help="Whose table it is, or the one to take from APRS.")
@click.option(
    "--altitude-unit",
    type=click.Choice(["m", "metres", "meters", "ft", "feet"], case_sensitive=False),
    metavar="m|ft",
    help="For a table whose header does not say.",
)
@click.option(
    "--timezone", callback=_zone, metavar="ZONE", help="Of local times: Europe/London or +02:00."
)
@click.option(
    "--coordinates",
    type=click.Choice(["degrees", "nmea", "1e4", "1e5", "1e6", "1e7"], case_sensitive=False),
    help="How a table writes positions, if that is in doubt.",
)
@json_option
def ingest(
    files: tuple[str],
    callsign: str | None,
    day: date | None,
    payload: str | None,
    altitude_unit: str | None,
    timezone: tzinfo | None,
    coordinates: str | None,
    as_json: bool,
) -> None:
    """Store logs, tables and exports.

    It reads receivers' and APRS logs, the files of SondeHub, Horus-GUI, chasemapper and habitat,
    and any table of times and positions. It tells them apart itself, and - is standard input.

    Example: skyloft ingest flight.log --callsign M0XYZ --date 2027-01-02
    """
    from skyloft.archive.store import Store
    from skyloft.receivers.files.context import Options
    from skyloft.receivers.run import Ingest

    options = Options(
        callsign, day, payload and payload.strip(), timezone, altitude_unit, coordinates
    )
    with Store() as archive:
        archive.database.request("GET")  # Fail now, not when a quiet pipe first speaks.
        run = Ingest(archive, options, say)
        try:
            with progress() as bars:
                run.store(_open(files, bars))
            if run.reconfigured:
                with parsing_progress() as bar:
                    archive.configurations.apply(bar)
        except KeyboardInterrupt:
            say("Stopped. What is counted was stored; run it again to store the rest.")
            raise
        finally:
            _print(asdict(run.counts), as_json)
    if run.counts.refused:
        sys.exit(1)


def _print(counts: dict[str, int], as_json: bool) -> None:
    if as_json:
        print_json(counts)
    else:
        click.echo(", ".join(f"{count} {name}" for name, count in counts.items()))


def _open(files: tuple[str], bars: "Progress") -> Iterator["Source"]:
    from skyloft.receivers.files.lines import CHUNK
    from skyloft.receivers.run import Source

    for name in files:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
            status = os.fstat(file.fileno())
            if stat.S_ISREG(status.st_mode):
                watched = bars.wrap_file(file, status.st_size, description=Path(name).name)
                stream: io.BufferedReader = io.BufferedReader(cast(Any, watched), CHUNK)
                yield Source(name, stream, datetime.fromtimestamp(status.st_mtime, UTC))
            else:
                yield Source(name, cast(io.BufferedReader, file), None)

"""`payloads`, `listeners`, `flights` and `track`."""

import difflib
import sys
from typing import TYPE_CHECKING

import click

from skyloft.cli import cli
from skyloft.cli.output import json_option, print_json, print_records, print_table
from skyloft.errors import SkyloftError
from skyloft.flights.exports import FORMATS, export

if TYPE_CHECKING:
    from skyloft.flights.archive import Archive


def _archive(payload: str | None = None) -> "Archive":
    """The archive, which has to hold `payload` if one is named."""
    from skyloft.flights.archive import Archive

    archive = Archive()
    if payload is not None and not archive.count(payload):
        names = {known.name.upper(): known.name for known in archive.payloads()}
        similar = difflib.get_close_matches(payload.upper(), names, 1)
        hint = f"did you mean {names[similar[0]]!r}?" if similar else "see `skyloft payloads`"
        raise SkyloftError(f"no payload {payload!r} has sent a position; {hint}")
    return archive


@cli.command()
@json_option
def payloads(as_json: bool) -> None:
    """List the payloads, each with its last position.

    Example: skyloft payloads --json
    """
    print_records(list(_archive().payloads()), as_json, "No payloads yet; try `skyloft ingest`.")


@cli.command()
@json_option
def listeners(as_json: bool) -> None:
    """List the listeners, with what each has heard and sent.

    Example: skyloft listeners --json
    """
    print_records(list(_archive().listeners()), as_json, "No listeners yet.")


@cli.command()
@click.argument("payload")
@json_option
def flights(payload: str, as_json: bool) -> None:
    """List a payload's flights.

    Example: skyloft flights SKYLARK
    """
    found = _archive(payload).flights(payload)
    if as_json:
        print_json(found)
    else:
        print_table(
            ["flight", "start", "end"], ((n, f.start, f.end) for n, f in enumerate(found, 1))
        )


@cli.command()
@click.argument("payload")
@click.option("--format", type=click.Choice(list(FORMATS), case_sensitive=False), default="table")
@click.option("--flight", type=int, help="Only this flight: 1 is the first, -1 the latest.")
@click.option("--since", metavar="TIME", help="Only from this date or time on, in UTC.")
@click.option("--until", metavar="TIME", help="Only up to and including this date or time.")
@json_option
def track(
    payload: str,
    format: str,
    flight: int | None,
    since: str | None,
    until: str | None,
    as_json: bool,
) -> None:
    """Print or export a payload's track.

    Example: skyloft track SKYLARK --flight -1 --format kml > flight.kml
    """
    from skyloft.flights.exports.selection import select

    selection = select(_archive(payload), payload, since, until, flight)
    sys.stdout.buffer.writelines(export(selection, "json" if as_json else format))
    sys.stdout.buffer.flush()

"""`payloads`, `listeners`, `flights` and `track`."""

import sys
from typing import TYPE_CHECKING

import click

from skyloft.cli import cli
from skyloft.cli.durations import since_option, until_option
from skyloft.cli.output import json_option, print_json, print_records, print_table, say
from skyloft.flights.exports import FORMATS, export

if TYPE_CHECKING:
    from skyloft.flights.archive import Archive
    from skyloft.flights.records import Flight

flight_option = click.option(
    "--flight",
    "which",
    metavar="FLIGHT",
    help="A flight's address or name, or its number: 1 is the first, -1 the latest.",
)


def open_archive(payload: str | None = None) -> "Archive":
    """The archive, which has to hold `payload` if one is named."""
    from skyloft.flights.archive import Archive

    archive = Archive()
    if payload is not None:
        archive.check(payload)
    return archive


def print_flights(found: "list[Flight]", numbered: bool = False) -> None:
    def row(number: int, flight: "Flight") -> list[object]:
        events = (flight.launch, flight.burst, flight.landing)
        return [
            *(number if numbered else flight.payload, flight.address, flight.name, flight.phase),
            *(flight.start, flight.end, *(event and f"{event.time:%T}" for event in events)),
            *(flight.highest and round(flight.highest), f"{flight.distance / 1000:.1f}"),
        ]

    columns = ["flight" if numbered else "payload", "address", "name", "phase", "start", "end"]
    columns += ["launch", "burst", "landing", "highest", "km"]
    print_table(columns, (row(number, flight) for number, flight in enumerate(found, 1)))


@cli.command()
@json_option
def payloads(as_json: bool) -> None:
    """List the payloads, each with its last position.

    If one has since been heard with no fix, the table also says when each was last heard.

    Example: skyloft payloads --json
    """
    found = list(open_archive().payloads())
    unplaced = any(payload.last_heard != payload.time for payload in found)
    hide = ["phase"] if unplaced else ["phase", "transmissions", "last_heard"]
    empty = "No payloads to show. None has been heard, or all are hidden."
    print_records(found, as_json, empty, hide)


@cli.command()
@click.argument("payload", required=False)
@flight_option
@json_option
def listeners(payload: str | None, which: str | None, as_json: bool) -> None:
    """List the listeners, with what each has heard and sent.

    With a payload, list those of its latest flight, with their best signals and greatest ranges.

    Example: skyloft listeners --json
    """
    if which is not None and payload is None:
        raise click.UsageError("Name the payload whose flight it is.")
    archive = open_archive(payload)
    if payload is None:
        print_records(list(archive.listeners()), as_json, "No listeners yet.")
    else:
        found = archive.flight_listeners(archive.flight(payload, which or -1))
        print_records(found, as_json, "No listeners yet.")


@cli.command()
@click.argument("payload", required=False)
@json_option
def flights(payload: str | None, as_json: bool) -> None:
    """List a payload's flights, or all flights, with their phases and events.

    Example: skyloft flights SKYLARK
    """
    found = open_archive(payload).flights(payload)
    if as_json:
        print_json(found)
    elif found:
        print_flights(found, numbered=payload is not None)
    else:
        say(f"{payload} has been heard, but with no position." if payload else "No flights yet.")


@cli.command()
@click.argument("payload")
@click.option("--format", type=click.Choice(list(FORMATS), case_sensitive=False), default="table")
@flight_option
@since_option
@until_option
@click.option("--all", is_flag=True, help="Add the points that were left out, and say why.")
@json_option
def track(
    payload: str,
    format: str,
    which: str | None,
    since: str | None,
    until: str | None,
    all: bool,
    as_json: bool,
) -> None:
    """Print or export a payload's track.

    Example: skyloft track SKYLARK --flight -1 --format kml > flight.kml
    """
    from skyloft.flights.exports.selection import select

    selection = select(open_archive(payload), payload, since, until, which, all)
    sys.stdout.buffer.writelines(export(selection, "json" if as_json else format))
    sys.stdout.buffer.flush()

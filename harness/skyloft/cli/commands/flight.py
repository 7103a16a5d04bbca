"""`flight name` and `flight bounds`."""

from typing import TYPE_CHECKING

import click

from skyloft.cli import cli
from skyloft.cli.commands.read import flight_option, open_archive, print_flights
from skyloft.cli.output import json_option, print_json

if TYPE_CHECKING:
    from skyloft.flights.records import Flight


@cli.group()
def flight() -> None:
    """Name a flight, or set its start and end."""


def _show(changed: "Flight", as_json: bool) -> None:
    if as_json:
        print_json(changed)
    else:
        print_flights([changed])


@flight.command()
@click.argument("payload")
@click.argument("name")
@flight_option
@json_option
def name(payload: str, name: str, which: str | None, as_json: bool) -> None:
    """Name a payload's latest flight, or the one chosen. An empty name takes the name away.

    Example: skyloft flight name SKYLARK "Year 9, first try" --flight 1
    """
    _show(open_archive(payload).name_flight(payload, which or -1, name), as_json)


@flight.command()
@click.argument("payload")
@flight_option
@click.option("--start", "--since", metavar="TIME", help="Its first date or time, in UTC.")
@click.option("--end", "--until", metavar="TIME", help="Its last date or time.")
@click.option("--reset", is_flag=True, help="Let skyloft decide again.")
@json_option
def bounds(
    payload: str, which: str | None, start: str | None, end: str | None, reset: bool, as_json: bool
) -> None:
    """Set where a payload's latest flight, or the one chosen, starts and ends.

    All that lies between becomes one flight, and the rest is divided anew.

    Example: skyloft flight bounds SKYLARK --start 2027-01-02T09:30 --end 2027-01-02T13:00
    """
    from skyloft.times import span

    if reset == bool(start or end):
        raise click.UsageError("Give --start, --end or both, or else --reset.")
    _show(open_archive(payload).bound_flight(payload, which or -1, *span(start, end)), as_json)

"""`payload set`, `show`, `remove` and `follow`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from skyloft.cli import cli
from skyloft.cli.output import (
    cell,
    json_option,
    print_json,
    print_table,
    progress,
    say,
    start_logging,
)
from skyloft.errors import SkyloftError

if TYPE_CHECKING:
    from skyloft.archive.configurations import Configuration, Configurations, Report
    from skyloft.archive.configurations.reparse import Progress


def _configurations() -> "Configurations":
    from skyloft.archive.store import Store

    return Store().configurations


@contextmanager
def parsing_progress() -> Iterator["Progress"]:
    with progress() as bars:
        task = bars.add_task("Parsing stored sentences", total=None)
        yield lambda done, total: bars.update(task, completed=done, total=total)


@cli.group()
def payload() -> None:
    """Name the sensor readings in a payload's sentences.

    Example: skyloft payload set OAK1 --fields temperature:°C,battery:V
    """


@payload.command("set")
@click.argument("name")
@click.option(
    "--fields",
    required=True,
    metavar="NAME[:UNIT][*SCALE],...",
    help="What follows the altitude, in order. _ skips a field.",
)
@click.option("--from", "--since", "since", metavar="TIME", help="Only from this date on, in UTC.")
@click.option(
    "--whole",
    is_flag=True,
    help="The fields are all that follows the payload's name, with count, time, latitude, "
    "longitude and altitude among them, in any order.",
)
@click.option(
    "--checksum",
    metavar="KIND",
    help="fletcher-16, fletcher-16-256 or none. crc16-ccitt and xor are recognised anyway.",
)
@json_option
def set_fields(
    name: str, fields: str, since: str | None, whole: bool, checksum: str | None, as_json: bool
) -> None:
    """Name a payload's fields, in new sentences and stored ones.

    Run it again to correct a name. Sentences from before --from keep the names that they had.

    Example: skyloft payload set OAK1 --fields temperature:°C,pressure:hPa,battery:V
    """
    from skyloft.times import moment

    start = moment(since) if since else None
    with parsing_progress() as bar:
        report = _configurations().set(
            name, fields, start, whole=whole, checksum=checksum and checksum.lower(), progress=bar
        )
    _print(report, as_json)


@payload.command()
@click.argument("name")
@json_option
def show(name: str, as_json: bool) -> None:
    """Show a payload's configurations, its latest sentence, and what failed to parse.

    Example: skyloft payload show OAK1
    """
    report = _configurations().show(name)
    if not (report.configurations or report.sentence or report.warnings):
        raise SkyloftError(f"{name!r} has no configuration or sentence; see `skyloft payloads`")
    _print(report, as_json)


@payload.command()
@click.argument("name")
@click.option("--from", "--since", "since", metavar="TIME", help="Only the one that begins then.")
@json_option
def remove(name: str, since: str | None, as_json: bool) -> None:
    """Remove a payload's configurations, and take back the fields that they wrote.

    Example: skyloft payload remove OAK1
    """
    from skyloft.times import moment

    with parsing_progress() as bar:
        count = _configurations().remove(name, moment(since) if since else None, progress=bar)
    if not count:
        which = f"that begins at {since}" if since else "to remove"
        raise SkyloftError(f"{name!r} has no configuration {which}; see `skyloft payload show`")
    if as_json:
        print_json({"removed": count})
    else:
        say(f"Configurations of {name} removed: {count}. Its sentences are kept.")


@payload.command()
def follow() -> None:
    """Keep parsing the sentences that are stored unparsed. `up` runs this.

    Example: skyloft payload follow
    """
    from skyloft.archive.configurations.following import ParsingService
    from skyloft.archive.store import Store

    start_logging()
    ParsingService(Store().database).run()


def _row(shown: "Configuration") -> tuple[object, ...]:
    options = [*["--whole"] * shown.whole, *[f"--checksum {shown.checksum}"] * bool(shown.checksum)]
    source = f"{shown.name} ({shown.id})" if shown.imported else " ".join(["payload set", *options])
    return shown.since or "the start", source, shown.fields


def _print(report: "Report", as_json: bool) -> None:
    for warning in report.warnings:
        say(f"Warning: {warning}.")
    if as_json:
        print_json(report)
        return
    if report.configurations:
        print_table(("from", "source", "fields"), map(_row, report.configurations))
    else:
        click.echo(f"{report.payload} has no configuration, so its extra fields go by number.")
    if report.sentence is None:
        click.echo(f"\nNo sentence of {report.payload} is stored yet.")
        return
    click.echo(f"\nLatest sentence: {cell(report.sentence)}")
    if report.problem:
        click.echo(f"It does not fit: {cell(report.problem)}.")
    elif report.parsed:
        values = ((key, value, report.units.get(key, "")) for key, value in report.parsed.items())
        print_table(("field", "value", "unit"), values)
    if report.configurations:
        reason = f" The latest: {cell(report.latest_failure)}." if report.failures else ""
        click.echo(f"\nSentences that failed to parse: {report.failures}.{reason}")

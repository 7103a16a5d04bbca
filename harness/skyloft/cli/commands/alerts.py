"""`alert`, and `channel follow`."""

import sys
from typing import TYPE_CHECKING

import click

from skyloft.cli import cli
from skyloft.cli.commands.channels import channel
from skyloft.cli.durations import time_option
from skyloft.cli.output import json_option, print_json, print_records, say, start_logging
from skyloft.errors import SkyloftError
from skyloft.flights.records import LOST_AFTER

if TYPE_CHECKING:
    from skyloft.alerts.subscriptions import Alert, Alerts

_payload_option = click.option("--payload", help="Only this payload; every payload by default.")
# click's own complaint about extra arguments would quote them, and they may be part of a secret.
_SECRET = {"allow_extra_args": True}


def _alerts() -> "Alerts":
    from skyloft.alerts.subscriptions import Alerts

    if click.get_current_context().args:
        raise click.UsageError("Give one address or id, in quotes.")
    return Alerts()


def _print_added(added: "Alert", as_json: bool) -> None:
    if as_json:
        print_json(added)
    else:
        click.echo(added.id)
        say(f"Alerts for {added.payload or 'every payload'} go to {added.to}.")
        say(f"Try it with `skyloft alert test {added.id}`.")


@cli.group()
def alert() -> None:
    """Tell the crew of lift-off, burst, landing and a lost signal."""


@alert.command(context_settings=_SECRET)
@click.argument("url")
@_payload_option
@click.option("--link", help="The tracker's address, for the link; the gateway's by default.")
@json_option
def add(url: str, payload: str | None, link: str | None, as_json: bool) -> None:
    """Send alerts to an address that apprise knows, and print the alert's id.

    With - for URL it is read from standard input, and so stays out of your shell's history.

    Example: skyloft alert add ntfys://ntfy.example.org/SECRET-TOPIC --payload SKY1
    """
    alerts = _alerts()
    if url == "-":
        typed = sys.stdin.isatty()
        url = click.prompt("Address", hide_input=True, err=True) if typed else sys.stdin.readline()
    _print_added(alerts.add(url, payload, link), as_json)


@channel.command()
@click.argument("chid")
@_payload_option
@json_option
def follow(chid: str, payload: str | None, as_json: bool) -> None:
    """Notify a device's channel at each event of a flight. `alert remove` ends that.

    Example: skyloft channel follow landings --payload SKY1
    """
    _print_added(_alerts().follow(chid, payload), as_json)


@alert.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the alerts, without their addresses.

    Example: skyloft alert list
    """
    print_records(_alerts().all(), as_json, "There are no alerts; see `skyloft alert add`.")


@alert.command(context_settings=_SECRET)
@click.argument("which", metavar="ID")
@json_option
def remove(which: str, as_json: bool) -> None:
    """Remove an alert, named by its id or its address.

    Example: skyloft alert remove 5f3a9c01
    """
    removed = _alerts().remove(which)
    if as_json:
        print_json({"removed": len(removed)})
    else:
        say(f"Alerts removed: {len(removed)}.")


@alert.command(context_settings=_SECRET)
@click.argument("which", metavar="[ID]", required=False)
@json_option
def test(which: str | None, as_json: bool) -> None:
    """Send a test message to one alert, or to all. Exits 1 if any does not take it.

    Example: skyloft alert test
    """
    if not (results := _alerts().test(which)):
        raise SkyloftError("there are no alerts; see `skyloft alert add`")
    if as_json:
        print_json([{"id": each.id, "sent": not error, "error": error} for each, error in results])
    else:
        for each, error in results:
            say(f"{each.id}: {error or f'sent to {each.to}'}")
    if any(error for _, error in results):
        sys.exit(1)


@alert.command()
@time_option("--lost-after", LOST_AFTER, "The silence that counts as lost.", "SKYLOFT_LOST_AFTER")
def run(lost_after: float) -> None:
    """Watch the flights and send the alerts. `up` runs this for you.

    Example: skyloft alert run --lost-after 5m
    """
    from filelock import FileLock, Timeout

    from skyloft.accounts import least_privilege
    from skyloft.alerts.sender import Sender
    from skyloft.policy import Role
    from skyloft.settings import Settings

    start_logging()
    settings = least_privilege(Settings.load(), "alerts", [Role.ALERTS, Role.PUSH])
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with FileLock(settings.home / f"{settings.alerts_db.replace('/', '-')}.lock", timeout=3):
            Sender(settings, lost_after).run()
    except Timeout:
        raise SkyloftError("a sender is running already, and two would say it all twice") from None

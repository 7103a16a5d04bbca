"""`channel`, and its commands that work on the store."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from skyloft.cli import cli
from skyloft.cli.output import json_option, print_json, print_records, say
from skyloft.errors import SkyloftError

if TYPE_CHECKING:
    from skyloft.channels.records import Channel
    from skyloft.channels.store import ChannelStore

# A token may start with a dash.
_DASHES = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


def _store() -> "ChannelStore":
    from skyloft.channels.store import ChannelStore

    return ChannelStore()


def _plain(found: "Channel") -> dict[str, Any]:
    """For JSON, where the version is a string: JavaScript would round a number."""
    return asdict(found) | {"version": str(found.version)}


def _print_all(found: list["Channel"], as_json: bool, empty: str, *hide: str) -> None:
    if as_json:
        print_json(list(map(_plain, found)))
    else:
        print_records(found, False, empty, hide)


@cli.group()
def channel() -> None:
    """Work with SimplePush channels."""


@channel.command()
@click.argument("chid")
@click.argument("uaid")
@click.option("--token", help="The channel's secret; a random one by default.")
@json_option
def register(chid: str, uaid: str, token: str | None, as_json: bool) -> None:
    """Make a channel for a device, and print its token.

    Example: skyloft channel register mail phone-1
    """
    registered = _store().register(chid, uaid, token)
    if as_json:
        print_json(_plain(registered))
    else:
        click.echo(registered.token)


@channel.command(context_settings=_DASHES)
@click.argument("token")
@click.argument("version", type=int, required=False)
@json_option
def notify(token: str, version: int | None, as_json: bool) -> None:
    """Raise a channel's version, and leave it pending. With no VERSION it goes up by one.

    Example: skyloft channel notify "$TOKEN" 7
    """
    from skyloft.channels.records import UnknownToken

    try:
        raised = _store().notify(token, version)
    except UnknownToken as error:
        raise SkyloftError(f"{error}; `skyloft channel show CHID` gives a channel's") from None
    if as_json:
        print_json(_plain(raised))
    else:
        say(f"Version {raised.version} of {raised.chid} is pending.")


@channel.command()
@click.argument("uaid")
@click.option(
    "--wait",
    type=click.FloatRange(0),
    default=0,
    metavar="SECONDS",
    help="With nothing pending, wait this long for a notification.",
)
@json_option
def pending(uaid: str, wait: float, as_json: bool) -> None:
    """List a device's unacknowledged notifications.

    Example: skyloft channel pending phone-1
    """
    _print_all(_store().wait(uaid, wait), as_json, "Nothing is pending.", "token")


@channel.command()
@click.argument("uaid")
@click.argument("chid")
@click.argument("version", type=int)
@json_option
def ack(uaid: str, chid: str, version: int, as_json: bool) -> None:
    """Acknowledge a version. A higher one stays pending.

    Example: skyloft channel ack phone-1 mail 7
    """
    from skyloft.channels.records import UnknownChannel

    try:
        cleared = _store().acknowledge(uaid, chid, version)
    except UnknownChannel as error:
        raise SkyloftError(f"{error}; the uaid comes first, and then the chid") from None
    if as_json:
        print_json({"cleared": cleared})
    else:
        say("Acknowledged." if cleared else f"Nothing up to version {version} was pending.")


@channel.command()
@click.argument("chid", required=False)
@click.option("--token", help="Show the channel with this token.")
@click.option("--uaid", help="List this device's channels.")
@json_option
def show(chid: str | None, token: str | None, uaid: str | None, as_json: bool) -> None:
    """Show a channel, or all of a device's.

    Example: skyloft channel show mail
    """
    if [chid, token, uaid].count(None) != 2:
        raise click.UsageError("Give one of CHID, --token and --uaid.")
    if uaid is not None:
        _print_all(_store().channels(uaid), as_json, "This uaid has no channels.")
    elif not (found := _store().get(chid) if chid else _store().get_by_token(token or "")):
        what = "chid; for a device's channels, give --uaid" if chid else "token"
        raise SkyloftError(f"no channel has this {what}")
    elif as_json:
        print_json(_plain(found))
    else:
        print_records([found], False, "")


@channel.command()
@click.argument("uaid")
@click.argument("chids", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Remove every channel of the device.")
@json_option
def remove(uaid: str, chids: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Remove a device's channels, with whatever is pending on them.

    Example: skyloft channel remove phone-1 mail
    """
    if bool(chids) == everything:
        raise click.UsageError("After the uaid, name the channels to remove, or give --all.")
    removed = _store().remove_uaid(uaid) if everything else _store().remove(uaid, chids)
    if as_json:
        print_json({"removed": removed})
    else:
        say(f"Channels removed: {removed}.")

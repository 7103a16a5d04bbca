"""`channel`."""

import re
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TypeVar

import click

from skyloft.channels.service.options import Options
from skyloft.cli import cli
from skyloft.cli.output import json_option, print_json, print_records, say, start_logging
from skyloft.errors import SkyloftError

if TYPE_CHECKING:
    from skyloft.channels.records import Channel
    from skyloft.channels.store import ChannelStore

F = TypeVar("F", bound=Callable[..., Any])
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


def seconds(text: str | float) -> float:
    """For an option that takes a length of time."""
    match = re.fullmatch(r"(\d*\.?\d+) ?([smhd]?)", str(text).strip().lower())
    if not match or not float(match[1]):
        raise ValueError("give a time above zero, such as 90s, 15m, 12h or 30d.")
    return float(match[1]) * {"m": 60, "h": 3_600, "d": 86_400}.get(match[2], 1)


def _limit(flag: str, name: str, kind: Any, help: str) -> Callable[[F], F]:
    default = getattr(Options, name)
    return click.option(flag, name, type=kind, default=default, show_default=True, help=help)


_COUNT = click.IntRange(1)
_RATE = click.FloatRange(0.1)


@channel.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65_535), default=7777, show_default=True)
@click.option("--url", help="Where application servers reach it; by default where the device did.")
@click.option(
    "--resend",
    type=seconds,
    default=f"{Options.resend}s",
    show_default=True,
    metavar="TIME",
    help="How often an unacknowledged notification is sent again.",
)
@click.option(
    "--expire",
    type=seconds,
    default=f"{Options.expire / 86_400:g}d",
    show_default=True,
    envvar="SKYLOFT_PUSH_EXPIRE",
    metavar="TIME",
    help="How long a device may stay away before it loses its channels.",
)
@_limit("--max-connections", "connections", _COUNT, "Devices connected at once.")
@_limit("--max-frame", "frame_bytes", _COUNT, "Bytes in a device's message.")
@_limit("--max-channels", "channels", _COUNT, "Channels that a device may register.")
@_limit("--rate", "rate", _RATE, "Requests a second from one address.")
@_limit("--device-rate", "device_rate", _RATE, "Messages a second from one device.")
def serve(host: str, port: int, **options: Any) -> None:
    """Run the SimplePush service, for devices and application servers.

    Example: skyloft channel serve --port 7778 --expire 7d
    """
    import asyncio

    from skyloft.accounts import least_privilege
    from skyloft.channels.service import app
    from skyloft.policy import Role
    from skyloft.settings import Settings

    if options["url"] and not re.match("https?://[^/]", options["url"]):
        raise click.UsageError("--url looks like https://push.example.org.")
    start_logging()
    settings = least_privilege(Settings.load(), "push", [Role.PUSH])
    asyncio.run(app.serve(settings, host, port, Options(**options)))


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
    raised = _store().notify(token, version)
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
    cleared = _store().acknowledge(uaid, chid, version)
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
        raise SkyloftError(f"no channel has this {'chid' if chid else 'token'}")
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
        raise click.UsageError("Name the channels to remove, or give --all.")
    removed = _store().remove_uaid(uaid) if everything else _store().remove(uaid, chids)
    if as_json:
        print_json({"removed": removed})
    else:
        say(f"Channels removed: {removed}.")

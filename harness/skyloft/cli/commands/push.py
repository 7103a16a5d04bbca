"""`channel serve`."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

from skyloft.channels.service.options import Options
from skyloft.cli.commands.channels import channel
from skyloft.cli.durations import time_option
from skyloft.cli.output import start_logging

F = TypeVar("F", bound=Callable[..., Any])


def _limit(flag: str, name: str, kind: Any, help: str) -> Callable[[F], F]:
    default = getattr(Options, name)
    return click.option(flag, name, type=kind, default=default, show_default=True, help=help)


_COUNT = click.IntRange(1)
_RATE = click.FloatRange(0.1)


@channel.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65_535), default=7777, show_default=True)
@click.option("--url", help="Where application servers reach it; by default where the device did.")
@time_option("--resend", Options.resend, "How often an unacknowledged notification is sent again.")
@time_option("--expire", Options.expire, "How long a device may stay away.", "SKYLOFT_PUSH_EXPIRE")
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

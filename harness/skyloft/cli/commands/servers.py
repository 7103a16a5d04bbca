"""`up`, `down`, `status`, `env` and `serve`."""

import shlex
import sys
from typing import TYPE_CHECKING

import click

from skyloft.cli import cli
from skyloft.cli.output import (
    index_progress,
    json_option,
    print_json,
    print_records,
    say,
    start_logging,
)
from skyloft.errors import SkyloftError

if TYPE_CHECKING:
    from skyloft.operations.status import Part

_public_option = click.option(
    "--public", is_flag=True, help="Admit listeners and viewers who have no account."
)
_host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, help="Where the gateway listens."
)
backend_option = click.option(
    "--backend",
    type=click.Choice(["conda", "docker"]),
    envvar="SKYLOFT_BACKEND",
    help="Where the servers come from: conda-forge if it has them, or else Docker.",
)
_PORT = click.IntRange(0, 65535)


@cli.command()
@_public_option
@_host_option
@click.option("--port", type=_PORT, help="The gateway's port: at first 8084, or else a free one.")
@click.option(
    "--nodes", type=click.IntRange(1, 5), help="Make a CouchDB cluster of this many nodes."
)
@backend_option
@click.option("--recover", is_flag=True, help="First replace a missing or damaged state.json.")
@json_option
def up(
    public: bool,
    host: str,
    port: int | None,
    nodes: int | None,
    backend: str | None,
    recover: bool,
    as_json: bool,
) -> None:
    """Install, start and deploy everything, and keep it running. Safe to run again.

    Example: skyloft up --public
    """
    from skyloft.operations.services import Gateway
    from skyloft.operations.stack import Stack
    from skyloft.operations.status import parts
    from skyloft.servers.addresses import gateway_for_others
    from skyloft.settings import Settings, state_folder
    from skyloft.state import State

    home, gateway = state_folder(), Gateway(public, host, port or None)
    if recover:
        Stack(Settings(home)).recover()
    before = Gateway.in_force(State.load(home, spare=False))
    with index_progress() as on_progress:
        settings = Stack(Settings.load()).up(
            gateway, backend=backend, nodes=nodes, on_progress=on_progress
        )
    _show(list(parts(settings)), as_json)
    audience = "anyone" if public else "accounts from `skyloft user add NAME`"
    say(f"The tracker and uploads are at {gateway_for_others(State.load(home))}/ for {audience}.")
    if shut_out := gateway.shut_out(before):
        say(
            f"The gateway was open to {' and to '.join(shut_out)}, and is now closed to them. "
            f"To open it again, run `{before.command}`."
        )


@cli.command()
def down() -> None:
    """Stop what `up` and `demo` started. The data stays.

    Example: skyloft down
    """
    from skyloft.demo import demo_home
    from skyloft.operations.stack import Stack
    from skyloft.settings import Settings, state_folder

    home = state_folder()
    stopped = Stack(Settings(home)).down()
    if Stack(Settings(demo_home(home))).down():
        stopped.append("the demo")
    say(f"Stopped {', '.join(stopped)}." if stopped else "Nothing was running.")


@cli.command()
@json_option
def status(as_json: bool) -> None:
    """Show what is running, and why anything is not. Exits 1 if anything is down.

    Example: skyloft status
    """
    from skyloft.operations.services import Gateway
    from skyloft.operations.status import DOWN, parts
    from skyloft.settings import Settings
    from skyloft.state import State

    settings = Settings.load()
    found = list(parts(settings))
    _show(found, as_json)
    if down := [part.name for part in found if part.state in DOWN]:
        command = Gateway.in_force(State.load(settings.home)).command
        say(f"Not working: {', '.join(down)}. `{command}` starts whatever is not running.")
        sys.exit(1)


def _show(parts: "list[Part]", as_json: bool) -> None:
    hide = [] if any(part.reason for part in parts) else ["reason"]
    print_records(parts, as_json, "", hide)


@cli.command()
@json_option
def env(as_json: bool) -> None:
    """Print the servers' addresses as shell exports.

    They hold the admin's password.

    Example: eval "$(skyloft env)"
    """
    from skyloft.settings import Settings

    settings = Settings.load()
    if not settings.couchdb_urls:
        raise SkyloftError("nothing has been started yet; run `skyloft up`")
    addresses = {
        "SKYLOFT_COUCHDB_URL": settings.couchdb_urls[0],
        "SKYLOFT_REDIS_URL": settings.redis_url,
        "SKYLOFT_GATEWAY_URL": settings.gateway_url,
        "SKYLOFT_PUSH_URL": settings.push_url,
    }
    variables = {name: value for name, value in addresses.items() if value}
    if as_json:
        print_json(variables)
    else:
        click.echo("\n".join(f"export {n}={shlex.quote(v)}" for n, v in variables.items()))


@cli.command()
@_host_option
@click.option("--port", type=_PORT, default=8084, show_default=True)
@_public_option
@click.option("--rate", type=click.FloatRange(0.1), help="Uploads a second for each client.")
def serve(host: str, port: int, public: bool, rate: float | None) -> None:
    """Run the gateway and the tracker page in the foreground.

    Example: skyloft serve --port 8084
    """
    import asyncio

    from skyloft.accounts import least_privilege
    from skyloft.policy import Role
    from skyloft.settings import Settings
    from skyloft.web import app, limits

    start_logging()
    settings = least_privilege(Settings.load(), "gateway", [Role.GATEWAY])
    if Role.GATEWAY not in settings.couch().user()["roles"]:
        raise SkyloftError("the gateway needs an admin, or an account with the gateway role")
    asyncio.run(app.serve(settings, host, port, public, rate or limits.RATE))

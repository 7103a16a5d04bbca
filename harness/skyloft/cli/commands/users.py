"""`user`."""

from typing import TYPE_CHECKING

import click

from skyloft.cli import cli
from skyloft.cli.output import json_option, print_json, print_records, say
from skyloft.policy import Role

if TYPE_CHECKING:
    from skyloft.accounts import Accounts

# The other roles belong to services, which talk to CouchDB itself.
_AT_THE_GATEWAY = {Role.LISTENER, Role.VIEWER, Role.PARSER, Role.ADMIN, Role.REPLICATOR}


def _accounts() -> "Accounts":
    from skyloft.accounts import Accounts
    from skyloft.settings import Settings

    return Accounts(Settings.load())


def _split(callsigns: tuple[str, ...]) -> list[str]:
    return [each.strip() for listed in callsigns for each in listed.split(",") if each.strip()]


@cli.group()
def user() -> None:
    """Add, list, change and remove accounts."""


@user.command()
@click.argument("name")
@click.option(
    "--role",
    "roles",
    multiple=True,
    default=[Role.LISTENER.value],
    type=click.Choice([role.value for role in Role], case_sensitive=False),
    help="What the account is for; listener by default. May be repeated.",
)
@click.option(
    "--callsign",
    "callsigns",
    multiple=True,
    help="A callsign it owns besides NAME. May be repeated.",
)
@json_option
def add(name: str, roles: tuple[str, ...], callsigns: tuple[str, ...], as_json: bool) -> None:
    """Make an account, and print the address to paste into its client.

    Example: skyloft user add M0XYZ --callsign M0XYZ_chase
    """
    password = _accounts().add(name, [Role(role) for role in roles], _split(callsigns))
    _hand_out(name, password, f"Added {name}.", as_json)


@user.command()
@click.argument("name")
@click.option("--ask", is_flag=True, help="Ask for the password, instead of making one up.")
@json_option
def password(name: str, ask: bool, as_json: bool) -> None:
    """Give an account a new password, and print its new address.

    Example: skyloft user password M0XYZ
    """
    accounts = _accounts()
    accounts.roles(name)  # An unknown name is refused before anything is typed.
    chosen = click.prompt("Password", hide_input=True, err=True) if ask else None
    _hand_out(name, accounts.set_password(name, chosen), f"{name} has a new password.", as_json)


def _hand_out(name: str, password: str, news: str, as_json: bool) -> None:
    from skyloft.couch.client import with_login
    from skyloft.servers.addresses import gateway_for_others
    from skyloft.settings import Settings
    from skyloft.state import State

    settings = Settings.load()
    url = couchdb_url = settings.couch().urls_for(name, password)[0]
    if settings.gateway_url and _AT_THE_GATEWAY.intersection(_accounts().roles(name)):
        state = State.load(settings.home)
        own = settings.gateway_url == state.gateway_url and gateway_for_others(state)
        url = with_login(own or settings.gateway_url, name, password) + "/"
    if as_json:
        print_json({"name": name, "password": password, "url": url, "couchdb_url": couchdb_url})
    else:
        say(f"{news} This address holds the password, and is shown only now:")
        click.echo(url)


@user.command()
@click.argument("name")
@click.argument("callsigns", nargs=-1, required=True)
def callsign(name: str, callsigns: tuple[str, ...]) -> None:
    """Give an account more callsigns. Its password stays.

    Example: skyloft user callsign M0XYZ M0XYZ/P
    """
    _accounts().add_callsigns(name, _split(callsigns))
    say(f"{name} can now upload as {' and '.join(_split(callsigns))}.")


@user.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the accounts.

    Example: skyloft user list
    """
    print_records(_accounts().all(), as_json, "No accounts yet; try `skyloft user add`.")


@user.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove an account. What it uploaded stays.

    Example: skyloft user remove M0XYZ
    """
    _accounts().remove(name)
    say(f"Removed {name}.")

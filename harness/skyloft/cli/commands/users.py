"""`user`."""

from typing import TYPE_CHECKING
from urllib.parse import quote

import click

from skyloft.cli import cli
from skyloft.cli.output import json_option, print_json, print_records, say
from skyloft.policy import Role

if TYPE_CHECKING:
    from skyloft.accounts import Accounts


def _accounts() -> "Accounts":
    from skyloft.accounts import Accounts
    from skyloft.settings import Settings

    return Accounts(Settings.load())


def _split(callsigns: tuple[str, ...]) -> list[str]:
    return [each.strip() for listed in callsigns for each in listed.split(",") if each.strip()]


@cli.group()
def user() -> None:
    """Add, list and remove accounts."""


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
    from skyloft.settings import Settings

    settings = Settings.load()
    password = _accounts().add(name, [Role(role) for role in roles], _split(callsigns))
    couchdb_url = settings.couch().urls_for(name, password)[0]
    url = couchdb_url
    if settings.gateway_url and {Role.LISTENER, Role.PARSER, Role.VIEWER} & set(roles):
        url = settings.gateway_url.replace("://", f"://{quote(name, safe='')}:{password}@", 1) + "/"
    if as_json:
        print_json({"name": name, "password": password, "url": url, "couchdb_url": couchdb_url})
    else:
        say(f"Added {name}. This address holds the password, and is shown only now:")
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

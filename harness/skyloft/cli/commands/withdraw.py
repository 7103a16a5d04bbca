"""`hide`, `unhide` and `purge`."""

import shlex
import sys

import click

from skyloft.cli import cli
from skyloft.cli.commands.read import open_archive
from skyloft.cli.durations import since_option, until_option
from skyloft.cli.output import json_option, print_json, say
from skyloft.errors import SkyloftError


@cli.command()
@click.argument("payload")
@since_option
@until_option
@click.option("--reason", help="Why, for other admins to read.")
@json_option
def hide(
    payload: str, since: str | None, until: str | None, reason: str | None, as_json: bool
) -> None:
    """Take sentences out of every list, track and page.

    Nothing is deleted. With no --until, all up to now is hidden, and a later flight is not.

    Example: skyloft hide SKYLARK --until 2027-01-02T09:30
    """
    from skyloft.times import span

    count = open_archive().hide(payload, *span(since, until), reason)
    if as_json:
        print_json({"hidden": count})
    else:
        undo = shlex.join(["skyloft", "unhide", payload])
        say(f"Sentences of {payload} hidden: {count}. `{undo}` shows them again.")
        if not until:
            say("Whatever it sent up to now stays hidden, even if it is stored later.")


@cli.command()
@click.argument("payload")
@since_option
@until_option
@json_option
def unhide(payload: str, since: str | None, until: str | None, as_json: bool) -> None:
    """Show hidden sentences again.

    Example: skyloft unhide SKYLARK
    """
    from skyloft.times import span

    count = open_archive().unhide(payload, *span(since, until))
    if as_json:
        print_json({"shown": count})
    else:
        say(f"Sentences of {payload} shown again: {count}.")


@cli.command()
@click.option("--payload", help="Remove this payload's sentences.")
@click.option("--listener", help="Remove what this callsign sent. What others heard stays.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@json_option
def purge(payload: str | None, listener: str | None, yes: bool, as_json: bool) -> None:
    """Remove a payload's or a listener's data for good.

    Example: skyloft purge --listener N0CALL
    """
    from skyloft.archive.purging import Purge

    if bool(payload) == bool(listener):
        raise click.UsageError("Give one of --payload and --listener.")
    archive = open_archive()
    what, listing = (payload, "payloads") if payload else (listener, "listeners")
    if not (count := len(Purge(archive.database, payload, listener).ids())):
        raise SkyloftError(f"nothing of {what!r} is stored; see `skyloft {listing}`")
    say(f"Documents that hold something of {what}: {count}.")
    if not (yes or click.confirm("Remove it, here and at every replica, for good?", err=True)):
        say("Nothing was removed.")
        sys.exit(1)
    count = archive.purge(payload=payload, listener=listener)
    if as_json:
        print_json({"purged": count})
    else:
        say(f"Purged from {count} documents. Backups made before now still hold it.")

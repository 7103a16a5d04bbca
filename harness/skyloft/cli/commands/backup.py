"""`backup` and `restore`."""

from pathlib import Path

import click

from skyloft.cli import cli
from skyloft.cli.output import json_option, print_counts, progress, say


@cli.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--force",
    is_flag=True,
    help="Replace FILE even if it is much larger, or is no backup of this server.",
)
@json_option
def backup(file: Path, force: bool, as_json: bool) -> None:
    """Save the databases and the accounts to a file, checking that nothing is missing.

    Example: skyloft backup club.backup.gz
    """
    from skyloft.operations.backup import backup
    from skyloft.settings import Settings

    with progress() as bars:
        bars.add_task("Backing up", total=None)
        counts = backup(Settings.load(), file, force=force)
    print_counts(counts, "Records saved", as_json)


@cli.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def restore(file: Path, as_json: bool) -> None:
    """Check a backup, and merge it into the server. Newer data stays.

    Example: skyloft restore club.backup.gz
    """
    from skyloft.accounts import Accounts
    from skyloft.operations.backup import PartlyRestored, restore
    from skyloft.settings import Settings

    settings = Settings.load()
    try:
        with progress() as bars:
            bars.add_task("Restoring", total=None)
            counts = restore(settings, file)
    except PartlyRestored:
        _name(Accounts(settings).locked_out())
        raise
    print_counts(counts, "Records merged", as_json)
    _name(Accounts(settings).locked_out())


def _name(locked_out: list[str]) -> None:
    if locked_out:
        say(
            f"This CouchDB is too old to check the passwords of {', '.join(locked_out)}. "
            "Give each a new one with `skyloft user password NAME`."
        )

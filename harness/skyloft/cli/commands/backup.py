"""`backup` and `restore`."""

from pathlib import Path

import click

from skyloft.cli import cli
from skyloft.cli.output import json_option, print_counts, progress


@cli.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE even if it is no backup of this server.")
@json_option
def backup(file: Path, force: bool, as_json: bool) -> None:
    """Save both databases and the accounts to a file.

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
    """Merge a backup into the server. Newer data stays.

    Example: skyloft restore club.backup.gz
    """
    from skyloft.operations.backup import restore
    from skyloft.operations.deploying import deploy_if_missing
    from skyloft.settings import Settings

    settings = Settings.load()
    deploy_if_missing(settings)
    with progress() as bars:
        bars.add_task("Restoring", total=None)
        counts = restore(settings, file)
    print_counts(counts, "Records merged", as_json)

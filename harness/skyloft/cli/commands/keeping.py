"""`heal`, `replicate`, `backup` and `restore`."""

from collections.abc import Mapping
from pathlib import Path

import click

from skyloft.cli import cli
from skyloft.cli.output import json_option, print_json, progress, say, start_logging
from skyloft.errors import SkyloftError


def _print_counts(counts: Mapping[str, int], what: str, as_json: bool) -> None:
    if as_json:
        print_json(dict(counts))
    else:
        click.echo(f"{what}: {', '.join(f'{count} in {name}' for name, count in counts.items())}")


@cli.command()
@click.option("--follow", is_flag=True, help="Keep running, and mend conflicts as they arise.")
@json_option
def heal(follow: bool, as_json: bool) -> None:
    """Merge conflicting revisions, so that none stays hidden.

    Example: skyloft heal
    """
    import threading
    from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

    from skyloft.keeping.heal import healers
    from skyloft.settings import Settings

    start_logging()
    found = healers(Settings.load())
    if not follow:
        _print_counts({h.database.name: h.catch_up() for h in found}, "Documents mended", as_json)
        return
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        try:
            running = [pool.submit(healer.follow, stop) for healer in found]
            wait(running, return_when=FIRST_EXCEPTION).done.pop().result()
        finally:
            stop.set()


@cli.command()
@click.argument("url")
@click.option("--stop", is_flag=True, help="End the replication with this site.")
def replicate(url: str, stop: bool) -> None:
    """Keep the archive in step with another site's, both ways.

    URL is that site's CouchDB, with an account that has the replicator role. Add the archive's
    name to it if that is not habitat.

    Example: skyloft replicate https://car:PASSWORD@couch.example.org
    """
    from skyloft.keeping import replicate as replication
    from skyloft.settings import Settings

    if not stop:
        replication.start(Settings.load(), url)
        say("Replicating both ways; `skyloft status` shows how it goes.")
    elif replication.stop(Settings.load(), url):
        say("Stopped replicating.")
    else:
        raise SkyloftError("there is no replication with that site; see `skyloft status`")


@cli.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE even if it is no backup of this server.")
@json_option
def backup(file: Path, force: bool, as_json: bool) -> None:
    """Save both databases and the accounts to a file.

    Example: skyloft backup club.backup.gz
    """
    from skyloft.keeping.backup import backup
    from skyloft.settings import Settings

    with progress() as bars:
        bars.add_task("Backing up", total=None)
        counts = backup(Settings.load(), file, force=force)
    _print_counts(counts, "Records saved", as_json)


@cli.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def restore(file: Path, as_json: bool) -> None:
    """Merge a backup into the server. Newer data stays.

    Example: skyloft restore club.backup.gz
    """
    from skyloft.design.deploy import deploy
    from skyloft.design.plan import plan
    from skyloft.keeping.backup import restore
    from skyloft.settings import Settings

    settings = Settings.load()
    if any(change.live is None for change in plan(settings).designs):
        deploy(settings)
    with progress() as bars:
        bars.add_task("Restoring", total=None)
        counts = restore(settings, file)
    _print_counts(counts, "Records merged", as_json)

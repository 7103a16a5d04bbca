"""`replicate`."""

import click

from skyloft.cli import cli
from skyloft.cli.output import say
from skyloft.errors import SkyloftError


@cli.command()
@click.argument("url")
@click.option("--stop", is_flag=True, help="End the replication with this site.")
def replicate(url: str, stop: bool) -> None:
    """Keep the archive in step with another site's, both ways.

    URL is that site's gateway, with an account that has the replicator role. Its CouchDB will do
    too; add the archive's name to that address if it is not habitat.

    Example: skyloft replicate https://car:PASSWORD@balloons.example.org
    """
    from skyloft.operations import replicate as replication
    from skyloft.settings import Settings

    if not stop:
        replication.start(Settings.load(), url)
        say("Replicating both ways; `skyloft status` shows how it goes.")
    elif replication.stop(Settings.load(), url):
        say("Stopped replicating.")
    else:
        raise SkyloftError("there is no replication with that site; see `skyloft status`")

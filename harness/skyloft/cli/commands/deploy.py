"""`render` and `deploy`."""

import click

from skyloft.cli import cli
from skyloft.settings import Settings


@cli.command()
def deploy() -> None:
    """Put the design documents on the server.

    Example: skyloft deploy
    """
    from skyloft.design.deploy import deploy

    click.echo("\n".join(deploy(Settings.load())) or "unchanged")

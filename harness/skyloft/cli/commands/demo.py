"""`demo`."""

import click

from skyloft.cli import cli
from skyloft.cli.commands.servers import backend_option
from skyloft.cli.output import say


@cli.command()
@backend_option
def demo(backend: str | None) -> None:
    """Simulate a launch day, on servers of its own, and show it.

    Two balloons go on flying while you watch. Each run starts afresh. `skyloft down` stops it.

    Example: skyloft demo
    """
    from skyloft.demo import demo_settings
    from skyloft.demo.tour import tour
    from skyloft.settings import Settings

    say("Starting CouchDB and Redis, and flying two balloons...")
    for number, paragraph in enumerate(tour(demo_settings(Settings.load()), backend)):
        click.echo(f"\n{paragraph}" if number else paragraph)

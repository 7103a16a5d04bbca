"""`sync`."""

import sys
from dataclasses import replace

import click

from skyloft.cli import cli
from skyloft.cli.output import json_option, print_json, print_records, say, start_logging

# An idle sync looks this often for a flushed Redis or a re-created database.
_IDLE_SECONDS = 2


@cli.command()
@click.option("--once", is_flag=True, help="Catch up, then exit.")
@click.option("--verify", is_flag=True, help="List the differences; exit 1 if there are any.")
@click.option("--repair", is_flag=True, help="Mend the differences, then verify.")
@json_option
def sync(once: bool, verify: bool, repair: bool, as_json: bool) -> None:
    """Keep the channel store's lookups in Redis.

    Example: skyloft sync --verify
    """
    from skyloft.channels.feed import pause_if_busy
    from skyloft.channels.mirror import verify as checks
    from skyloft.channels.mirror.follower import Sync
    from skyloft.channels.mirror.layout import redacted
    from skyloft.retry import forever
    from skyloft.settings import Settings

    start_logging()
    follower = Sync(Settings.load())
    if not (once or verify or repair):
        forever(lambda: pause_if_busy(follower.catch_up(_IDLE_SECONDS)))
    applied = follower.catch_up() if once else 0
    if verify or repair:
        found = checks.repair(follower) if repair else checks.differences(follower)
        shown = [replace(difference, key=redacted(difference.key)) for difference in found]
        print_records(shown, as_json, "Redis matches CouchDB.")
        if found:
            say(f"Differences: {len(found)}." + ("" if repair else " Run `skyloft sync --repair`."))
            sys.exit(1)
    elif as_json:
        print_json({"applied": applied})
    else:
        say(f"Caught up. Changes applied: {applied}.")

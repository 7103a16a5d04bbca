"""`heal`."""

import click

from skyloft.cli import cli
from skyloft.cli.output import json_option, print_counts, start_logging


@cli.command()
@click.option("--follow", is_flag=True, help="Keep running, and mend conflicts as they arise.")
@json_option
def heal(follow: bool, as_json: bool) -> None:
    """Merge conflicting revisions, so that none stays hidden.

    Example: skyloft heal
    """
    import threading
    from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

    from skyloft.operations.heal import healers
    from skyloft.settings import Settings

    start_logging()
    found = healers(Settings.load())
    if not follow:
        print_counts({h.database.name: h.catch_up() for h in found}, "Documents mended", as_json)
        return
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        try:
            running = [pool.submit(healer.follow, stop) for healer in found]
            wait(running, return_when=FIRST_EXCEPTION).done.pop().result()
        finally:
            stop.set()

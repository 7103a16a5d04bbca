"""`payloads` and `listeners`."""

from skyloft.archive.archive import Archive
from skyloft.cli import cli
from skyloft.cli.output import json_option, print_records


@cli.command()
@json_option
def payloads(as_json: bool) -> None:
    """List the payloads, each with its last position.

    Example: skyloft payloads --json
    """
    print_records(list(Archive().payloads()), as_json, "No payloads yet; try `skyloft ingest`.")


@cli.command()
@json_option
def listeners(as_json: bool) -> None:
    """List the listeners, with what each has heard and sent.

    Example: skyloft listeners --json
    """
    print_records(list(Archive().listeners()), as_json, "No listeners yet.")

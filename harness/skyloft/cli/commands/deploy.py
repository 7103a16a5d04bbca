"""`render`, `deploy`, `rollback` and `push`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from skyloft.cli import cli
from skyloft.cli.output import index_progress, json_option, print_json, say
from skyloft.errors import SkyloftError

if TYPE_CHECKING:
    from skyloft.design.render import Design

_source_option = click.option(
    "--source",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with your own couchapp, views and validate_doc_update.",
)


def _designs(source: Path | None) -> list["Design"]:
    from skyloft.design.render import SOURCES, render

    return render(source or SOURCES)


def _print_written(names: list[str], as_json: bool) -> None:
    if as_json:
        print_json({"written": names})
    else:
        click.echo("\n".join(f"wrote {name}" for name in names) or "unchanged")


@cli.command()
@click.argument("dir", default="build/couchapps", type=click.Path(file_okay=False, path_type=Path))
@_source_option
def render(dir: Path, source: Path | None) -> None:
    """Write the design documents as couchapp folders.

    Example: skyloft render build/couchapps
    """
    from skyloft.design.render import write_couchapps
    from skyloft.settings import Settings

    for folder in write_couchapps(_designs(source), Settings.load().databases, dir):
        click.echo(folder)


@cli.command()
@click.option("--plan", "only_plan", is_flag=True, help="Show what would change; write nothing.")
@click.option("--watch", is_flag=True, help="Keep running, and deploy whenever a file is saved.")
@_source_option
@json_option
def deploy(only_plan: bool, watch: bool, source: Path | None, as_json: bool) -> None:
    """Check, stage and switch to the design documents.

    Example: skyloft deploy --plan
    """
    from skyloft.design.render import FOLDERS, SOURCES

    step = _plan if only_plan else _deploy
    if not watch:
        step(source, as_json)
        return
    import watchfiles

    # The first, empty batch arrives once the watch is set, so no save can slip through.
    saves = watchfiles.watch(
        *((source or SOURCES) / folder for folder in FOLDERS),
        yield_on_timeout=True,
        rust_timeout=200,
    )
    for count, saved in enumerate(saves):
        if saved or not count:
            try:
                step(source, as_json)
            except SkyloftError as error:
                say(str(error))


def _plan(source: Path | None, as_json: bool) -> None:
    from skyloft.design.plan import plan
    from skyloft.settings import Settings

    found = plan(Settings.load(), _designs(source))
    if as_json:
        changed = [change.name for change in found.changed()]
        print_json({"changed": changed, "rebuilt": found.rebuilt(), "diff": list(found.diff())})
    elif found.changed():
        click.echo("\n".join(found.diff()))
        click.echo(f"Indexes that would rebuild: {', '.join(found.rebuilt()) or 'none'}")
    else:
        click.echo("unchanged")


def _deploy(source: Path | None, as_json: bool) -> None:
    from skyloft.design.deploy import deploy
    from skyloft.settings import Settings

    with index_progress() as on_progress:
        written = deploy(Settings.load(), _designs(source), on_progress=on_progress)
    _print_written(written, as_json)


@cli.command()
@json_option
def rollback(as_json: bool) -> None:
    """Restore the design documents that the last deploy replaced.

    Example: skyloft rollback
    """
    from skyloft.design.deploy import rollback
    from skyloft.settings import Settings

    with index_progress() as on_progress:
        written = rollback(Settings.load(), on_progress)
    _print_written(written, as_json)


@cli.command()
@_source_option
@json_option
def push(source: Path | None, as_json: bool) -> None:
    """Push with the couchapp command, unchecked and unstaged.

    Example: skyloft push
    """
    from skyloft.design.push import push
    from skyloft.settings import Settings

    _print_written(push(Settings.load(), _designs(source)), as_json)

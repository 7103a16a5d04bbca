"""`new`, `render`, `deploy`, `rollback` and `push`."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skyloft.cli import cli
from skyloft.cli.output import index_progress, json_option, print_json, say
from skyloft.errors import SkyloftError

if TYPE_CHECKING:
    from skyloft.design.deploy import Result
    from skyloft.design.project import Project
    from skyloft.settings import Settings


@dataclass(frozen=True)
class Source:
    """The project that the options choose."""

    named: Path | None
    env: str | None
    database: str | None

    @property
    def folder(self) -> Path:
        from skyloft.operations.deploying import source_at

        return self.named or source_at(Path.cwd())

    def load(self, *, outline: bool = False) -> tuple["Settings", "Project"]:
        from skyloft.operations.deploying import project
        from skyloft.settings import Settings

        settings = Settings.load()
        return settings, project(settings, self.folder, self.env, self.database, outline=outline)


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    @click.option(
        "--source",
        metavar="DIR",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="A project, a couchapp folder or what `render` wrote. "
        "By default, the project that you are in, or else skyloft's own.",
    )
    @click.option("--env", metavar="NAME", help="One of the environments in skyloft.toml.")
    @click.option("--database", metavar="NAME", help="The database for a couchapp folder.")
    @functools.wraps(command)
    def chosen(source: Path | None, env: str | None, database: str | None, **rest: Any) -> None:
        command(source=Source(source, env, database), **rest)

    return chosen


@cli.command()
@click.argument("dir", type=click.Path(file_okay=False, path_type=Path))
def new(dir: Path) -> None:
    """Start a CouchDB project of your own, with views, a handler, a validator and tests.

    Example: skyloft new inventory
    """
    from skyloft.design.new import new

    click.echo(f"Wrote the project {new(dir)} in {dir}. There, run `pytest` or `skyloft deploy`.")


@cli.command()
@click.argument("dir", default="build/couchapps", type=click.Path(file_okay=False, path_type=Path))
@source_options
def render(dir: Path, source: Source) -> None:
    """Write the design documents as couchapp folders.

    Example: skyloft render build/couchapps --source inventory --env production
    """
    from skyloft.design.render import render

    for folder in render(source.load()[1], dir):
        click.echo(folder)


@cli.command()
@click.option("--plan", "only_plan", is_flag=True, help="Show what would change; write nothing.")
@click.option("--watch", is_flag=True, help="Keep running, and deploy whenever a file is saved.")
@source_options
@json_option
def deploy(only_plan: bool, watch: bool, source: Source, as_json: bool) -> None:
    """Check, stage and switch to the design documents.

    Example: skyloft deploy --plan --source inventory --env production
    """
    step = _plan if only_plan else _deploy
    if not watch:
        step(source, as_json)
        return
    from skyloft.design.watch import saves

    for _ in saves(source.folder):
        try:
            step(source, as_json)
        except (SkyloftError, FileNotFoundError) as error:
            say(str(error))


def _plan(source: Source, as_json: bool) -> None:
    from skyloft.design.plan import plan
    from skyloft.operations.deploying import server

    settings, project = source.load()
    found = plan(server(settings, project).couch(), project)
    if as_json:
        changed = [change.name for change in found.changed()]
        print_json({"changed": changed, "rebuilt": found.rebuilt(), "diff": list(found.diff())})
    elif found.changed():
        click.echo("\n".join(found.diff()))
        click.echo(f"Indexes that would rebuild: {', '.join(found.rebuilt()) or 'none'}")
    else:
        click.echo("unchanged")


def _deploy(source: Source, as_json: bool) -> None:
    from skyloft.operations.deploying import apply

    with index_progress() as on_progress:
        result = apply(*source.load(), on_progress=on_progress)
    _report(result, as_json)


@cli.command()
@source_options
@json_option
def rollback(source: Source, as_json: bool) -> None:
    """Put the design documents back as they were before the last deploy.

    Example: skyloft rollback --source inventory --env production
    """
    from skyloft.design.deploy import rollback
    from skyloft.operations.deploying import server

    settings, project = source.load(outline=True)
    with index_progress() as on_progress:
        result = rollback(server(settings, project).couch(), project, on_progress)
    _report(result, as_json)


@cli.command()
@source_options
@json_option
def push(source: Source, as_json: bool) -> None:
    """Push with the couchapp command, unchecked and unstaged.

    Example: skyloft push --source inventory
    """
    from skyloft.operations.deploying import push

    _report(push(*source.load()), as_json)


def _report(result: "Result", as_json: bool) -> None:
    findings = result.findings
    if as_json:
        more = {"removed": result.removed, **vars(findings)}
        print_json({"written": result.written} | {key: more[key] for key in more if more[key]})
        return
    lines = [f"{'removed' if n in result.removed else 'wrote'} {n}" for n in result.written]
    click.echo("\n".join(lines) or "unchanged")
    for warning in findings.warnings:
        say(f"warning: {warning}")
    for function in findings.unexercised:
        say(f"not exercised by any sample or real document: {function}")

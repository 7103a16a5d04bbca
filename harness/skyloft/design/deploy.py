"""Deploying and rolling back: check, stage, switch, clean up. Either can simply be run again."""

from contextlib import suppress
from dataclasses import replace

from skyloft.couch import Database
from skyloft.design import history, stage
from skyloft.design.check import check
from skyloft.design.plan import DesignChange, Plan, content, plan
from skyloft.design.render import Design, render
from skyloft.design.storage import avoid_faulty_compression
from skyloft.errors import CouchError, SkyloftError
from skyloft.settings import Settings


def _quietly(name: str, share: float) -> None:
    pass


def deploy(
    settings: Settings,
    designs: list[Design] | None = None,
    *,
    checked: bool = True,
    on_progress: stage.OnProgress = _quietly,
) -> list[str]:
    """Deploy, and return the names of what was written: none, if the server was up to date."""
    designs = designs or render()
    wanted = plan(settings, designs)
    if wanted.changed():
        prepare(settings)
    if checked:
        pairs = list(zip(designs, wanted.designs, strict=True))
        for source in {design.database for design, change in pairs if change.changes}:
            check([pair for pair in pairs if pair[0].database == source])
    secure(wanted)
    number, release = history.next_deploy(wanted.designs) if wanted.changed() else (0, "")
    notes = [history.Note(number, release, c.live and content(c.live)) for c in wanted.designs]
    _switch(list(zip(wanted.designs, notes, strict=True)), on_progress)
    return [change.name for change in wanted.changed()]


def prepare(settings: Settings) -> None:
    """Check that this account can deploy, and that the server can be trusted with documents."""
    couch = settings.couch()
    if "_admin" not in couch.user()["roles"]:
        raise SkyloftError("deploying needs a server admin's name and password in the address")
    avoid_faulty_compression(couch)


def secure(wanted: Plan) -> None:
    """Make the databases, and let the roles in."""
    for change in wanted.security:
        if change.live is None:
            change.database.create()
            # A new server has no database for accounts yet.
            with suppress(CouchError):
                Database(change.database.couch, "_users").create()
        if change.changes:
            change.database.request("PUT", "/_security", change.wanted)


def rollback(settings: Settings, on_progress: stage.OnProgress = _quietly) -> list[str]:
    """Restore the design documents that the last deploy replaced, and return their names."""
    noted = [(change, history.read(change)) for change in plan(settings).designs]
    last = max(note.number for _, note in noted)
    changes = [
        (replace(change, wanted=note.previous), history.Note(last))
        for change, note in noted
        if note.number == last and note.previous
    ]
    if not changes:
        raise SkyloftError("there is no earlier deploy to roll back to")
    _switch(changes, on_progress)
    return [change.name for change, _ in changes]


def _switch(
    changes: list[tuple[DesignChange, history.Note]], on_progress: stage.OnProgress
) -> None:
    for change, _ in changes:
        # With no live document there is no reader to keep waiting.
        if change.rebuilds and change.live:
            stage.build(change, on_progress)
    for change, note in changes:
        if change.changes:
            revision = {"_rev": change.live["_rev"]} if change.live else {}
            change.database.put(change.wanted | revision | {"_attachments": note.attachments()})
    for change, _ in changes:
        stage.clean_up(change)

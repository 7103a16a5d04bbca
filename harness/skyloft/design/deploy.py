"""Deploying and rolling back: check, stage, switch, clean up. Either can simply be run again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from skyloft.couch import Couch, Json
from skyloft.couch.lock import locked
from skyloft.design import history, stage, storage
from skyloft.design.change import Change
from skyloft.design.check import check
from skyloft.design.document import VALIDATOR, attachment
from skyloft.design.ledger import Ledger
from skyloft.design.plan import NEEDS_ADMIN, Plan, plan
from skyloft.design.project import Project
from skyloft.design.trial import Findings
from skyloft.errors import SkyloftError

Step = tuple[Change, history.Note]


@dataclass(frozen=True)
class Result:
    """Names such as `shop/_design/items`. What was removed is among what was written."""

    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    findings: Findings = field(default_factory=Findings)


def deploy(
    couch: Couch,
    project: Project,
    *,
    checked: bool = True,
    label: Json | None = None,
    on_progress: stage.OnProgress = stage.quietly,
) -> Result:
    """Bring the server in line with the project. `label` is kept in the note of what changes."""
    wanted = plan(couch, project)
    if not wanted.changed() and not wanted.unfinished:
        return Result(findings=Findings(warnings=_kept(wanted)))
    with exclusively(couch, project, "deploy") as (wanted, confirm):
        findings = check(wanted) if checked else Findings()
        secure(wanted)
        _switch(steps(wanted, label), wanted, on_progress, confirm)
        for seeding in wanted.seedings:
            seeding.write()
    findings.warnings += _kept(wanted)
    return outcome(wanted, findings)


def install(couch: Couch, project: Project, *, checked: bool = False) -> Result:
    """The quick way, with no lock, into new databases that nobody else knows of."""
    storage.verify(couch)
    wanted = plan(couch, project)
    findings = check(wanted) if checked else Findings()
    secure(wanted)
    for step in steps(wanted, None):
        write(*step)
    for seeding in wanted.seedings:
        seeding.write()
    return outcome(wanted, findings)


def rollback(
    couch: Couch, project: Project, on_progress: stage.OnProgress = stage.quietly
) -> Result:
    """Put the design documents back as they were before the last deploy."""
    with exclusively(couch, project, "rollback") as (found, confirm):
        last = found.latest()
        ours = [change for change in found.designs if change.note.project == last.project]
        undone = [c for c in ours if c.note.number == last.number and c.note.release]
        earlier = any(c.note.previous if c in undone else c.live for c in found.designs)
        if not undone or not earlier:
            raise SkyloftError("there is no earlier deploy to roll back to")
        spent = replace(last, release="", previous=None, previous_label={})
        back = [
            (replace(c, wanted=c.note.previous), replace(spent, label=c.note.previous_label))
            for c in undone
        ]
        found = Plan(found.project, designs=[change for change, _ in back])
        _switch(back, found, on_progress, confirm)
    return outcome(found, Findings())


@contextmanager
def exclusively(
    couch: Couch, project: Project, job: str
) -> Iterator[tuple[Plan, Callable[[], None]]]:
    """A plan that no other job can spoil, on a server that can be trusted with documents."""
    if not couch.is_admin():
        raise SkyloftError(NEEDS_ADMIN)
    storage.verify(couch)
    with locked(couch, [part.name for part in project.parts.values()], job) as confirm:
        yield plan(couch, project), confirm


def secure(wanted: Plan) -> None:
    """Make the databases, and let the members in."""
    for change in wanted.security:
        if change.changes:
            change.write()


def steps(wanted: Plan, label: Json | None) -> list[Step]:
    """The design documents to write, each with its note."""
    project, last, release = wanted.project, wanted.latest(), wanted.project.release()
    note = history.Note(
        # A deploy that was broken off keeps its number.
        number=last.number + (last.release != release),
        release=release,
        label=label or {},
        project=project.name,
        env=project.config.env,
        databases={key: part.name for key, part in project.parts.items()},
    )
    # A database that has just left the project is remembered, for `rollback` to find.
    leaving = {c.database.name for c in wanted.designs if c.changes} - {*note.databases.values()}
    note.databases.update({key: name for key, name in last.databases.items() if name in leaving})
    return [
        (change, replace(note, previous=change.live, previous_label=change.note.label or {}))
        for change in wanted.designs
        if change.changes
    ]


def write(change: Change, note: history.Note) -> None:
    if change.wanted is None:
        ledger = Ledger(change.database, note.project)
        ledger.load()
        ledger.removed = sorted({*ledger.removed, change.id})
        ledger.save()
    change.write({history.ATTACHMENT: attachment(history.ATTACHMENT, note.encoded())})


def outcome(done: Plan, findings: Findings) -> Result:
    changed = done.changed()
    removed = [change.name for change in changed if change.wanted is None]
    return Result([change.name for change in changed], removed, findings)


def _switch(
    todo: list[Step], wanted: Plan, on_progress: stage.OnProgress, confirm: Callable[[], None]
) -> None:
    for change, _ in todo:
        # With no live document there is no reader to keep waiting.
        if change.rebuilds and change.live:
            stage.build(change, on_progress)
    confirm()
    # A validator that moves is in its new place before it leaves the old one. Removals come last.
    for step in sorted(todo, key=lambda s: (not s[0].wanted, VALIDATOR not in (s[0].wanted or {}))):
        write(*step)
    for change in wanted.designs:
        stage.clean_up(change)


def _kept(wanted: Plan) -> list[str]:
    return [
        f"{change.name} was edited in the database, so the one in _docs was not written"
        for seeding in wanted.seedings
        for change in seeding.kept
    ]

"""Trying design documents in a scratch database on the server that they are meant for.

CouchDB accepts a broken validator and then fails every write, and a broken map only gives an
empty view. So every changed file is run before any goes live.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from skyloft.couch import Database, Json
from skyloft.design import lexing, specimens
from skyloft.design.change import Change, index_of
from skyloft.design.config import FILE
from skyloft.design.document import Origin, views
from skyloft.design.exercise import Exercise
from skyloft.design.plan import Plan
from skyloft.design.project import Part
from skyloft.design.samples import Samples
from skyloft.design.trial import BrokenDesign, Findings, Trial
from skyloft.errors import CouchError

_MOST_SUSPECTS = 3


def check(plan: Plan) -> Findings:
    """Raise `BrokenDesign` unless the changed code works."""
    findings = Findings()
    changes = {change.name: change for change in plan.designs}
    for part, security, seeding in zip(
        plan.project.parts.values(), plan.security, plan.seedings, strict=True
    ):
        own = [changes[f"{part.name}/{design.id}"] for design in part.designs]
        if seeding.changes or any(change.changes for change in own):
            with _scratch(security.database) as scratch, _suspecting(part, own):
                target = None if security.live is None else security.database
                _try_out(scratch, part, own, target, findings)
    return findings


def _try_out(
    scratch: Database, part: Part, changes: list[Change], target: Database | None, found: Findings
) -> None:
    samples = Samples(part)
    trials = [Trial(scratch, d, c, found) for d, c in zip(part.designs, changes, strict=True)]
    for trial in trials:
        trial.inspect()
        _install_views(scratch, trial)
    tests = {
        test
        for trial in trials
        for function in trial.changed
        for place in trial.probe.uses[function]
        for test in lexing.comparisons(trial.probe.texts[place])
    }
    live = [change.live for change in changes if change.live]
    real = specimens.choose(target, live, tests) if target else []
    exercise = Exercise(trials, samples, real, [dict([test]) for test in sorted(tests)], found)
    exercise.validators()
    exercise.calls()
    exercise.documents()
    scratch.save([_storable(doc) for doc in samples.documents + real], new_edits=False)
    exercise.views(scratch)
    for trial in trials:
        idle = (place for place in trial.changed if place not in trial.exercised)
        found.unexercised += [_describe(trial, place) for place in idle]
    if not part.borrowed:
        found.warnings += _strays(trials, samples)


@contextmanager
def _scratch(target: Database) -> Iterator[Database]:
    scratch = Database(target.couch, f"{target.name.lstrip('_')}_skyloft_check")
    scratch.drop()
    scratch.request("PUT", params={"q": 1})
    try:
        # It will hold copies of real documents, and a server may make new databases public.
        scratch.request("PUT", "/_security", {"members": {"roles": ["_admin"]}})
        yield scratch
    finally:
        scratch.drop()


@contextmanager
def _suspecting(part: Part, changes: list[Change]) -> Iterator[None]:
    """A fault may show in a file that has not changed. What has is the suspect."""
    try:
        yield
    except BrokenDesign as broken:
        edited = set()
        for design, change in zip(part.designs, changes, strict=True):
            for place in change.edited() & design.files.keys():
                edited |= {design.files[place], *(o.file for o in design.lines.get(place, ()))}
        if broken.origin.file in edited or not 0 < len(edited) <= _MOST_SUSPECTS:
            raise
        suspects = Origin(" or ".join(sorted(edited)))
        raise BrokenDesign(suspects, f"in {broken.origin}, {broken.problem}") from None


def _install_views(scratch: Database, trial: Trial) -> None:
    """CouchDB has rules of its own for them, such as the names of its reducers."""
    document = trial.design.document()
    try:
        scratch.put({"_id": document["_id"], **index_of(document)})
    except CouchError as error:
        quoted = re.findall(r"[`']([^`']+)[`']", error.reason)
        places = [place for place in trial.probe.texts if re.match("views/(?!lib/)", place)]
        named = [p for p in places if trial.probe.texts[p] in quoted or p.split("/")[1] in quoted]
        raise trial.broken(named[0] if named else "views", error.reason) from None


def _storable(doc: Json) -> Json:
    return {"_rev": "1-0"} | {key: doc[key] for key in doc if key != "_attachments"}


def _describe(trial: Trial, place: str) -> str:
    file = trial.design.origin(place).file
    return file if place in trial.design.files else f"{file} ({place})"


def _strays(trials: list[Trial], samples: Samples) -> list[str]:
    known = set()
    for trial in trials:
        document = trial.design.document()
        names = [*views(document), *document.get("updates", ())]
        known |= {f"{trial.design.name}/{name}" for name in names}
    named = [*samples.views, *(call.get("handler") for call in samples.calls)]
    return [
        f"{FILE} names {name!r}, but there is no such DESIGN/HANDLER or DESIGN/VIEW"
        for name in dict.fromkeys(named)
        if name not in known
    ]

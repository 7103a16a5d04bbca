"""Deploying to the server in the settings: skyloft's own project, or the one that a user names."""

import logging
import os
import string
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from skyloft import policy
from skyloft.couch import Couch, Database, Json
from skyloft.design import config, folders
from skyloft.design import deploy as steps
from skyloft.design import push as couchapp
from skyloft.design.layout import is_project, is_three_folders
from skyloft.design.plan import Plan, plan
from skyloft.design.project import Project, load
from skyloft.design.stage import OnProgress, quietly
from skyloft.errors import CouchError, SkyloftError
from skyloft.settings import Settings

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the project inside the package. In a checkout it is at the top.
SOURCES = _PACKAGE / "javascript" if (_PACKAGE / "javascript").is_dir() else _PACKAGE.parents[1]
_NAME = "skyloft"
# The hash in the notes that 0.1.0 wrote, unless it was given another source.
_FIRST_RELEASE = "0e376918e504e32f525e41ce1e0cf7dc23086b2d0da66fd5068332ac5069c8ca"
log = logging.getLogger(__name__)


def source_at(here: Path) -> Path:
    """The project that a command means when it is run in this folder with no --source."""
    for folder in (here, *here.parents):
        if (folder / config.FILE).exists():
            return folder
    return here if is_project(here) and not _is_a_copy(here) else SOURCES


def project(
    settings: Settings,
    source: Path = SOURCES,
    env: str | None = None,
    database: str | None = None,
    *,
    outline: bool = False,
) -> Project:
    """skyloft's own, or a copy of it, gets its variables, roles and database names from here."""
    found = config.read(source, env)
    borrowed = not (source / config.FILE).exists() and _is_a_copy(source)
    if borrowed:
        found = config.read(SOURCES)
    if found.name != _NAME:
        return load(source, found, database, outline=outline)
    ours = {
        key: {
            "name": name,
            "members": {"roles": [role.value for role in policy.MEMBERS.get(key, ())]},
        }
        for key, name in settings.databases.items()
    }
    variables = config.overlay(policy.VARIABLES, found.variables)
    found = replace(found, variables=variables, databases=config.overlay(ours, found.databases))
    loaded = load(source, found, database, outline=outline)
    parts = {key: replace(part, borrowed=borrowed) for key, part in loaded.parts.items()}
    return replace(loaded, parts=parts)


def server(settings: Settings, source: Project) -> Settings:
    """The settings, with the server that the project's environment names, if it names one."""
    try:
        address = string.Template(source.config.server).substitute(os.environ)
    except (KeyError, ValueError) as error:
        raise SkyloftError(
            f"the server in {config.FILE} needs an environment variable that is not set: {error}"
        ) from None
    return replace(settings, couchdb_urls=(address,)) if source.config.server else settings


def apply(
    settings: Settings, source: Project, *, checked: bool = True, on_progress: OnProgress = quietly
) -> steps.Result:
    couch = server(settings, source).couch()
    label = _label(settings, source)
    result = steps.deploy(couch, source, checked=checked, label=label, on_progress=on_progress)
    _make_room_for_accounts(couch, source, result)
    return result


def push(settings: Settings, source: Project) -> steps.Result:
    there = server(settings, source)
    couch = there.couch()
    result = couchapp.push(there.couchdb_urls[0], source, _label(settings, source))
    _make_room_for_accounts(couch, source, result)
    return result


def deploy(settings: Settings, *, checked: bool = True) -> list[str]:
    """Deploy skyloft's own project, and return the names of what was written."""
    return apply(settings, _own(settings), checked=checked).written


def install(settings: Settings) -> None:
    """The same, quickly, for new databases that nobody else knows of."""
    couch, source = settings.couch(), _own(settings)
    _make_room_for_accounts(couch, source, steps.install(couch, source))


def upgrade(settings: Settings, on_progress: OnProgress) -> None:
    """The deploy that `up` makes. It keeps a `deploy --source` until our own code changes."""
    wanted = plan(settings.couch(), _own(settings))
    label = _label_of_other_source(wanted)
    if label and label["instead_of"] == wanted.project.release() and not _missing(wanted):
        log.warning(
            "Kept the design documents from `deploy --source %s`. "
            "`skyloft deploy` goes back to skyloft's own.",
            label["source"],
        )
        return
    apply(settings, wanted.project, on_progress=on_progress)
    if label:
        log.warning(
            "This version of skyloft needs its own design documents, and has replaced those from "
            "`deploy --source %s`. Bring your changes over to a copy of the new ones, and deploy "
            "that; `skyloft rollback` puts yours back as they were.",
            label["source"],
        )


def deploy_if_missing(settings: Settings) -> None:
    wanted = plan(settings.couch(), _own(settings))
    absent = any(change.wanted and not change.live for change in wanted.designs)
    if absent or _missing(wanted):
        upgrade(settings, quietly)


@cache
def _unnamed_own() -> Project:
    return project(Settings(Path()))


def _own(settings: Settings) -> Project:
    return _unnamed_own().renamed(settings.databases)


def _is_a_copy(source: Path) -> bool:
    """Of our three folders alone, as 0.1.0's manual said to make."""
    return is_three_folders(source) and {"habitat", "simplepush"} <= folders.survey(source).keys()


def _missing(wanted: Plan) -> bool:
    return any(change.live is None for change in wanted.security)


def _label(settings: Settings, source: Project) -> Json:
    """What lets `up` tell that design documents of ours were replaced on purpose."""
    shared = {part.name for part in source.parts.values()} & {*settings.databases.values()}
    if source.root == SOURCES or not shared:
        return {}
    return {"source": str(source.root), "instead_of": _own(settings).release()}


def _label_of_other_source(wanted: Plan) -> Json | None:
    for change in wanted.designs:
        if change.changes and change.note.label:
            return change.note.label
    last = wanted.latest()
    if last.label is None and last.release not in ("", _FIRST_RELEASE):
        return {"source": "DIR", "instead_of": _FIRST_RELEASE}
    return None


def _make_room_for_accounts(couch: Couch, source: Project, result: steps.Result) -> None:
    """A new server has no database for them yet."""
    if source.config.name == _NAME and result.written:
        with suppress(CouchError):
            Database(couch, "_users").create()

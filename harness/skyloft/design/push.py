"""Pushing the rendered folders with the real `couchapp` command."""

import importlib.util
import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from skyloft.couch import Couch, Database, Json
from skyloft.design import deploy, history, render
from skyloft.design.document import Design
from skyloft.design.project import Project
from skyloft.design.trial import Findings
from skyloft.errors import SkyloftError
from skyloft.state import write_private


def push(url: str, project: Project, label: Json | None = None) -> deploy.Result:
    """Push every design document, with no check and no staging.

    couchapp knows nothing of members or of what was removed, and cannot push `_docs` on Python 3,
    so those are done as a deploy does them.
    """
    if not importlib.util.find_spec("couchapp"):
        raise SkyloftError("couchapp is not installed; install skyloft with its [couchapp] extra")
    couch = Couch(url)
    with deploy.exclusively(couch, project, "push") as (wanted, _):
        deploy.secure(wanted)
        steps = deploy.steps(wanted, label)
        notes = {change.name: change.note for change in wanted.designs}
        notes |= {change.name: note for change, note in steps}
        pushed = []
        for part in project.parts.values():
            for design in part.designs:
                pushed.append(name := f"{part.name}/{design.id}")
                attachments = design.attachments | {history.ATTACHMENT: notes[name].encoded()}
                bare = replace(design, attachments=attachments, seeds=[])
                _run_couchapp(url, database := Database(couch, part.name), bare)
                _detach_others(database, bare)
        for change, note in steps:
            if change.wanted is None:
                deploy.write(change, note)
        for seeding in wanted.seedings:
            seeding.write()
    removed = deploy.outcome(wanted, Findings()).removed
    return deploy.Result(pushed + removed, removed)


def _run_couchapp(server: str, database: Database, design: Design) -> None:
    with tempfile.TemporaryDirectory() as top:
        render.write(design, folder := Path(top, "app"))
        url = server.rstrip("/") + database.path
        # In a file, the password shows neither in the process list nor in couchapp's output.
        write_private(folder / ".couchapprc", json.dumps({"env": {"target": {"db": url}}}))
        command = [sys.executable, "-m", "couchapp.commands", "push", "-p", str(folder)]
        if subprocess.run([*command, "-c", "target"], cwd=top, capture_output=True).returncode:
            raise SkyloftError(
                f"couchapp could not push {database.name}/{design.id}; "
                "`skyloft deploy` names a broken file"
            )


def _detach_others(database: Database, design: Design) -> None:
    """couchapp removes only the attachments that it pushed itself."""
    doc = database.get(design.id) or {}
    if doc.get("_attachments", {}).keys() - design.attachments.keys():
        kept = {name: doc["_attachments"][name] for name in design.attachments}
        database.put(doc | {"_attachments": kept})

"""Pushing the rendered folders with the real `couchapp` command."""

import importlib.util
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

from skyloft.design.deploy import prepare, secure
from skyloft.design.plan import plan
from skyloft.design.render import Design, write_couchapps
from skyloft.errors import SkyloftError
from skyloft.settings import Settings
from skyloft.state import write_private


def push(settings: Settings, designs: list[Design]) -> list[str]:
    """Push everything at once, with no check and no staging, and return the documents' names."""
    if not importlib.util.find_spec("couchapp"):
        raise SkyloftError("couchapp is not installed; install skyloft with its [couchapp] extra")
    prepare(settings)
    wanted = plan(settings, designs)
    # couchapp knows nothing of members, without which only admins could use the databases.
    secure(wanted)
    with tempfile.TemporaryDirectory() as top:
        folders = write_couchapps(designs, settings.databases, Path(top))
        for folder, change in zip(folders, wanted.designs, strict=True):
            url = f"{settings.couchdb_urls[0].rstrip('/')}/{quote(change.database.name, safe='')}"
            # In a file, the password shows neither in the process list nor in couchapp's output.
            write_private(folder / ".couchapprc", json.dumps({"env": {"target": {"db": url}}}))
            command = [
                sys.executable,
                "-m",
                "couchapp.commands",
                "push",
                "-p",
                str(folder),
                "-c",
                "target",
            ]
            if subprocess.run(command, cwd=top, capture_output=True).returncode:
                raise SkyloftError(f"couchapp could not push {change.name}")
    return [change.name for change in wanted.designs]

"""State folders, and the commands that are run on them."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

from skyloft import Settings
from skyloft.operations.stack import Stack


@contextmanager
def state_folder(parent):
    """An empty one, with an awkward name. Whatever is started in it is ended afterwards."""
    home = parent / "my 100% home"
    try:
        yield home
    finally:
        for each in (home / "demo", home):
            Stack(Settings(each)).erase()


def settings_of(home):
    return Settings.load({"SKYLOFT_HOME": str(home)})


def run_in(home, *args, **environ):
    """Runs a command on that folder, with no servers named in the environment."""
    inherited = {n: v for n, v in os.environ.items() if "SKYLOFT_" not in n or "_URL" not in n}
    return subprocess.run(
        [sys.executable, "-m", "skyloft", *map(str, args)],
        env=inherited | {"SKYLOFT_HOME": str(home)} | environ,
        capture_output=True,
        text=True,
    )


def status_of(home):
    return {part["name"]: part for part in json.loads(run_in(home, "status", "--json").stdout)}

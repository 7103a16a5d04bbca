import os
import subprocess
import sys

import pytest

from skyloft import Settings
from skyloft.demo import demo_settings
from skyloft.operations.stack import Stack


@pytest.fixture
def home(tmp_path):
    """An empty state folder. Whatever is started in it is ended afterwards."""
    home = tmp_path / "my home"
    yield home
    settings = Settings.load({"SKYLOFT_HOME": str(home)})
    for each in (demo_settings(settings), settings):
        Stack(each).erase()


@pytest.fixture
def skyloft(home):
    """Runs a command on that folder, with no servers named in the environment."""

    def run(*args, **environ):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if "SKYLOFT_" not in name or "_URL" not in name
        }
        return subprocess.run(
            [sys.executable, "-m", "skyloft", *map(str, args)],
            env=inherited | {"SKYLOFT_HOME": str(home)} | environ,
            capture_output=True,
            text=True,
        )

    return run

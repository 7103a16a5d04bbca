"""The examples in docs/channels.md."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from skyloft.channels.mirror.follower import Sync
from tests.channels.devices import service
from tests.docs.test_manual import blocks


@pytest.mark.skipif(not shutil.which("curl") and not os.environ.get("CI"), reason="no curl on PATH")
def test_the_examples_run(settings, monkeypatch):
    with service(settings) as push:
        for name, value in (settings.environ() | {"SKYLOFT_PUSH_URL": push.url}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        [script] = blocks("docs/channels.md", "sh")
        script = script.replace("/simplepush/", f"/{settings.channels_db}/")
        assert '"chid":"mail"' in subprocess.check_output(["bash", "-ec", script], text=True)
        Sync(settings).catch_up()
        names = {}
        for code in blocks("docs/channels.md", "python"):
            exec(code, names)
    assert (names["waiting"], names["pending"].version) == ({"mail": 7}, 8)

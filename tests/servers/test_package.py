"""The wheel, used outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
USERS_TEST = """
import skyloft.operations.deploying

def test_my_uploader(skyloft_archive):
    assert "installed here" in str(skyloft.operations.deploying.SOURCES)
    message = {"type": "LISTENER_INFO", "callsign": "A", "data": {}}
    assert skyloft_archive.add(message).result == "created"
"""


def test_the_wheel_carries_its_javascript_and_its_fixtures(tmp_path):
    target = tmp_path / "installed here"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", target, CHECKOUT], check=True, capture_output=True)
    (tmp_path / "test_mine.py").write_text(USERS_TEST)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(target)},
        capture_output=True,
        text=True,
    )
    assert "1 passed" in done.stdout, done.stdout
    assert (target / "skyloft" / "web" / "tracker" / "static/vendor/leaflet.js").exists()

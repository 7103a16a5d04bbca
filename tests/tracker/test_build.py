"""The build hook, which gives the page its libraries."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
NEEDED = {"leaflet.js", "uPlot.iife.min.js", "world.mbtiles", "LICENSES.txt", "stamp"}


def vendored(source, folder, **environ):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=source, env=os.environ | environ, check=True)
    [wheel] = folder.glob("*.whl")
    return {Path(name).name for name in zipfile.ZipFile(wheel).namelist() if "/vendor/" in name}


def test_the_lock_file_pins_each_library_and_names_no_registry():
    _, *packages = json.loads((CHECKOUT / "package-lock.json").read_text())["packages"].values()
    assert all("integrity" in package and "resolved" not in package for package in packages)


def test_a_checkout_that_has_its_libraries_makes_a_wheel_with_no_node(tmp_path):
    assert vendored(CHECKOUT, tmp_path, PATH="") >= NEEDED


@pytest.mark.soak
def test_a_fresh_clone_borrows_node(tmp_path):
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, tmp_path / "clone"], check=True)
    (programs := tmp_path / "bin").mkdir()
    (programs / "sh").symlink_to(shutil.which("sh"))
    assert vendored(tmp_path / "clone", tmp_path / "dist", PATH=str(programs)) >= NEEDED

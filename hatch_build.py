"""The build hook that gives the tracker page its libraries and its offline map, from npm.

`python hatch_build.py` does the same for a checkout.
"""

import asyncio
import gzip
import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

VENDOR = "harness/skyloft/web/tracker/static/vendor"
SOURCES = ("package.json", "package-lock.json", "harness/vendor.mjs", "hatch_build.py")
# The first that can read the lock file.
OLDEST_NPM = 7


class VendorHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        vendor(Path(self.root))
        build_data["artifacts"].append(f"/{VENDOR}")


def vendor(root: Path) -> None:
    """Fill the vendor folder, unless it was made from these very sources."""
    digest = hashlib.sha256(b"".join((root / name).read_bytes() for name in SOURCES)).hexdigest()
    stamp = root / VENDOR / "stamp"
    if stamp.exists() and stamp.read_text() == digest:
        return
    with tempfile.TemporaryDirectory() as scratch:
        work, made = Path(scratch), Path(scratch, "vendor")
        made.mkdir()
        for name in SOURCES:
            shutil.copy(root / name, work)
        path = _path_with_node(work)
        _run(path, work, "npm", "ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund")
        _write_map(made / "world.mbtiles", _run(path, work, "node", "vendor.mjs", "vendor"))
        shutil.rmtree(root / VENDOR, ignore_errors=True)
        shutil.copytree(made, root / VENDOR)
    stamp.write_text(digest)


def _run(path: str, folder: Path, program: str, *args: str) -> bytes:
    command = [shutil.which(program, path=path) or program, *args]
    environ = os.environ | {"PATH": path}
    done = subprocess.run(command, cwd=folder, env=environ, capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace")
        raise RuntimeError(f"{program} could not make the tracker's libraries:\n{cause}")
    return done.stdout


def _path_with_node(work: Path) -> str:
    """A PATH with Node on it: this machine's own, or else conda-forge's."""
    path = os.environ.get("PATH", os.defpath)
    installed = shutil.which("node") and shutil.which("npm")
    if installed and int(_run(path, work, "npm", "--version").split(b".")[0]) >= OLDEST_NPM:
        return path
    asyncio.run(_install_node(work / "node"))
    return os.pathsep.join([str(work / "node" / "bin"), str(work / "node"), path])


async def _install_node(prefix: Path) -> None:
    import rattler

    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], ["nodejs>=20"], virtual_packages=system)
    await rattler.install(records, prefix, show_progress=False)


def _write_map(file: Path, lines: bytes) -> None:
    """As MBTiles, which counts rows from the south."""
    rows = [
        (zoom, x, 2**zoom - 1 - y, gzip.compress(tile.encode(), mtime=0))
        for zoom, x, y, tile in map(json.loads, lines.splitlines())
    ]
    with closing(sqlite3.connect(file)) as database, database:
        database.executescript("""
            CREATE TABLE metadata (name, value);
            INSERT INTO metadata VALUES ('name', 'world'), ('format', 'application/json');
            CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data);
            CREATE UNIQUE INDEX place ON tiles (zoom_level, tile_column, tile_row);
        """)
        database.executemany("INSERT INTO tiles VALUES (?, ?, ?, ?)", rows)


if __name__ == "__main__":
    vendor(Path(__file__).parent)

"""The two files that skyloft adds to conda-forge's CouchDB: `prelude.js` and `snappy.erl`."""

import hashlib
import os
import subprocess
from pathlib import Path

from filelock import FileLock

from skyloft.errors import SkyloftError

_SOURCES = [Path(__file__).with_name(name) for name in ("prelude.js", "snappy.erl")]
_COMPILE = "halt(case compile:file(snappy, [report]) of {ok, _} -> 0; _ -> 1 end)."


def install(release: Path) -> str:
    """Put them in a folder of the release, and return its name.

    CouchDB splits the query server's command at spaces, quoted or not, and runs it in the release's
    folder. So only a path from there works wherever skyloft is installed.
    """
    contents = {source.name: source.read_bytes() for source in _SOURCES}
    folder = release / f"skyloft-{hashlib.sha256(b''.join(contents.values())).hexdigest()[:8]}"
    with FileLock(release / "skyloft.lock"):
        if not (folder / "snappy.beam").exists():
            folder.mkdir(exist_ok=True)
            for name, content in contents.items():
                (folder / name).write_bytes(content)
            _compile(release, folder)
    return folder.name


def _compile(release: Path, folder: Path) -> None:
    runtime, version = (release / "releases" / "start_erl.data").read_text().split()
    programs = release / f"erts-{runtime}" / "bin"
    boot = release / "releases" / version / "start_clean"
    done = subprocess.run(
        [programs / "erlexec", "-boot", boot, "-noinput", "-eval", _COMPILE],
        cwd=folder,
        env=os.environ | {"ROOTDIR": str(release), "BINDIR": str(programs), "EMU": "beam"},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        cause = " ".join((done.stdout + done.stderr).split())[:300]
        raise SkyloftError(f"could not compile {folder / 'snappy.erl'}: {cause}")

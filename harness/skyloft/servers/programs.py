"""Real server programs from conda-forge, installed once into the user's cache."""

import asyncio
import hashlib
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import platformdirs
from filelock import FileLock

from skyloft.errors import SkyloftError

SERVERS = ("couchdb>=3.3,<4", "redis-server>=7")


class NoBuild(SkyloftError):
    """conda-forge has no build of a program for this platform."""


def cache_folder() -> Path:
    return Path(os.environ.get("SKYLOFT_CACHE") or platformdirs.user_cache_dir("skyloft"))


def install(packages: Sequence[str] = SERVERS) -> Path:
    """The folder that holds these packages, which are downloaded if need be."""
    name = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:8]
    prefix = cache_folder().absolute() / f"programs-{name}"
    complete = prefix / "complete"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.with_suffix(".lock")):
        if not complete.exists():
            print(f"Installing {' and '.join(packages)} from conda-forge", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(_download(packages, prefix))
            complete.touch()
    return prefix


async def _download(packages: Sequence[str], prefix: Path) -> None:
    import rattler
    from rattler.exceptions import SolverError

    try:
        records = await rattler.solve(
            ["conda-forge"],
            list(packages),
            gateway=rattler.Gateway(cache_dir=prefix.parent / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=prefix.parent / "packages", show_progress=sys.stderr.isatty()
        )
    except SolverError as error:
        raise NoBuild(f"conda-forge has no {' with '.join(packages)} for this platform") from error
    except Exception as error:  # rattler's errors have no base class of their own.
        cause = str(error).partition("\n")[0]
        raise SkyloftError(
            f"could not install from conda-forge ({cause}); check the network, "
            "or name existing servers in SKYLOFT_COUCHDB_URL and SKYLOFT_REDIS_URL"
        ) from error

"""habitat 0.3.3, installed into the cache and run on the same CouchDB. It is only ever run."""

import os
import shlex
import subprocess
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson

from skyloft.couch import Database, Json
from skyloft.servers import programs

VERSION = "habitat-0.3.3"
DRIVER = Path(__file__).with_name("habitat_driver.py2")
REQUIREMENTS = [
    "couch-named-python==0.2.2",
    "couchdbkit==0.6.5",
    "restkit==4.2.2",
    "jsonschema==0.5",
    "crcmod==1.7",
    "statsd-client==1.0.2",
    "PyYAML<6",
    "pytz",
    "strict-rfc3339",
]


class Habitat:
    def __init__(self) -> None:
        self._prefix = programs.install(("python=2.7", "pip"))
        self._source = self._prefix / VERSION
        # Only habitat's parser uses M2Crypto, so an empty module will do. It is written last.
        stand_in = self._source / "M2Crypto.py"
        if not stand_in.exists():
            self._run("python", "-m", "pip", "install", "--quiet", *REQUIREMENTS)
            download = ("download", "--quiet", "--no-deps", "--dest", self._prefix)
            self._run("python", "-m", "pip", *download, VERSION.replace("-", "=="))
            with tarfile.open(self._prefix / f"{VERSION}.tar.gz") as archive:
                archive.extractall(self._prefix, filter="data")
            stand_in.touch()

    def register(self) -> None:
        """Give CouchDB servers that start from now on habitat's Python query server."""
        server = ["env", f"PYTHONPATH={self._source}", f"{self._prefix}/bin/couch-named-python"]
        os.environ["COUCHDB_QUERY_SERVER_PYTHON"] = shlex.join(server)

    def deploy(self, url: str, database: str) -> None:
        self._run("cnp-upload", url, database, self._source / "couchdb" / "designdocs.yml")

    def parse(self, database: Database, pairs: Iterable[tuple[Json, str]]) -> list[Json | None]:
        """What its parser would store for each configuration and sentence in base64."""
        lines = "".join(f"{orjson.dumps(pair).decode()}\n" for pair in pairs)
        where = (database.couch.address, database.name)
        printed = self._run("python", DRIVER, "pairs", *where, input=lines)
        return [orjson.loads(line) for line in printed.splitlines()]

    @contextmanager
    def parsing(self, url: str, database: str) -> Iterator[None]:
        """Its parser daemon, following a database."""
        command = (self._prefix / "bin" / "python", DRIVER, "daemon", url, database)
        with subprocess.Popen(command, env=self._environ(), stdout=subprocess.PIPE) as daemon:
            try:
                if not (daemon.stdout and daemon.stdout.readline()):
                    raise RuntimeError("habitat's parser did not start")
                yield
            finally:
                daemon.kill()

    def _environ(self) -> dict[str, str]:
        return os.environ | {"PYTHONPATH": str(self._source)}

    def _run(self, program: str, *args: str | Path, input: str | None = None) -> str:
        done = subprocess.run(
            [self._prefix / "bin" / program, *args],
            env=self._environ(),
            input=input,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"habitat's {program} failed:\n{done.stderr}")
        return done.stdout

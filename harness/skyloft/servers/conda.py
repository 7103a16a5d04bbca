"""CouchDB and Redis as supervised processes, from conda-forge's builds."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

import certifi

from skyloft.servers import additions, cluster, mending, programs
from skyloft.servers.cluster import EPMD
from skyloft.servers.config import render_config
from skyloft.servers.probes import answers
from skyloft.servers.process import Process
from skyloft.servers.supervisor import Program, Supervisor
from skyloft.state import LOOPBACK, State

# Twice the default, which some sentences that were stored under looser limits need.
HEAP_BYTES = 128 * 1024 * 1024


class CondaBackend:
    def __init__(self, home: Path, state: State) -> None:
        self._home = home
        self._state = state
        self._supervisor = Supervisor(home)

    def start(self, names: Collection[str]) -> None:
        prefix = programs.install()
        nodes = self._state.node_names if "couchdb" in names else []
        clustered = len(nodes) > 1
        for node in nodes:
            if mending.ran_without_cure(self._home / node):
                self.stop(node)
                mending.prepare(self._home / node)
        for group in [[EPMD], [*names]] if clustered else [[*names]]:
            self._state.ports = dict.fromkeys(group, 0) | self._state.ports
            self._supervisor.keep(self._state, group, partial(self._program, prefix))
        for name in names:
            self._supervisor.wait_until(name, partial(answers, self._state, name))
        if clustered:
            cluster.join(self._home, self._state)
        for node, url in zip(nodes, self._state.couchdb_urls, strict=False):
            mending.finish(self._home / node, url)

    def stop(self, name: str, *, kill: bool = False) -> bool:
        return bool(self._supervisor.stop([name], kill=kill))

    def pid(self, name: str) -> int | None:
        process = Process(self._home, name).find()
        return process.pid if process else None

    def erase(self) -> None:
        """Everything is in the state folder."""

    def _program(self, prefix: Path, name: str) -> Program:
        release = prefix / "lib" / "couchdb"
        if name == EPMD:
            return cluster.epmd(self._state, release)
        if name == "redis":
            files = self._files(name, "redis.conf")
            return Program([prefix / "bin" / "redis-server", *files], files=files)
        return self._couchdb(release, name)

    def _files(self, name: str, *files: str) -> dict[Path, str]:
        folder = self._home / name
        values = {"name": name, "host": LOOPBACK, "port": self._state.ports[name]}
        values |= {"data": folder / "data", "authorities": certifi.where()}
        return {folder / file: render_config(file, self._state, **values) for file in files}

    def _couchdb(self, release: Path, name: str) -> Program:
        folder, added = self._home / name, additions.install(release)
        files = self._files(name, "couchdb.ini", "vm.args")
        query_server = f"./bin/couchjs -S {HEAP_BYTES} ./{added}/prelude.js ./share/server/main.js"
        environ = {
            "COUCHDB_INI_FILES": "",
            "COUCHDB_ARGS_FILE": str(folder / "vm.args"),
            "COUCHDB_QUERY_SERVER_JAVASCRIPT": query_server,
            "ERL_CRASH_DUMP_SECONDS": "0",
        }
        if self._state.nodes > 1:
            # The cookie goes in a file, since an argument would show in the process list.
            files[folder / ".erlang.cookie"] = self._state.secret("erlang")
            environ |= {"HOME": str(folder), "ERL_EPMD_PORT": str(self._state.ports[EPMD])}
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "local.ini").touch(mode=0o600)
        # The launcher splits COUCHDB_INI_FILES at spaces, so the files go in as arguments.
        inis = [release / "etc" / "default.ini", folder / "couchdb.ini", folder / "local.ini"]
        command = [release / "bin" / "couchdb", "-pa", release / added, "-couch_ini", *inis]
        return Program([str(word) for word in command], environ, files)

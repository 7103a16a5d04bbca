"""CouchDB and Redis as plain processes, from conda-forge's builds."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

import certifi

from skyloft.servers import additions, cluster, programs
from skyloft.servers.config import render_config
from skyloft.servers.probes import answers
from skyloft.servers.process import Process, free_port
from skyloft.state import State, write_private

# Twice the default, which some sentences that were stored under looser limits need.
HEAP_BYTES = 128 * 1024 * 1024


class CondaBackend:
    def __init__(self, home: Path, state: State) -> None:
        self._home = home
        self._state = state

    def start(self, names: Collection[str]) -> None:
        for name in names:
            if not Process(self._home, name).find():
                self._state.ports[name] = free_port(self._state.ports.get(name, 0))
                (self._start_redis if name == "redis" else self._start_couchdb)(name)
        for name in names:
            Process(self._home, name).wait_until(partial(answers, self._state, name))
        if self._state.nodes > 1 and "couchdb" in names:
            cluster.join(self._home, self._state)

    def stop(self, name: str, *, kill: bool = False) -> bool:
        stopped = Process(self._home, name).stop(kill=kill)
        if not any(Process(self._home, node).find() for node in self._state.node_names):
            Process(self._home, cluster.EPMD).stop()
        return stopped

    def erase(self) -> None:
        """Everything is in the state folder."""

    def _write(self, name: str, file: str) -> Path:
        folder = self._home / name
        port = self._state.ports[name]
        text = render_config(
            file,
            self._state,
            name=name,
            host="127.0.0.1",
            port=port,
            data=folder / "data",
            authorities=certifi.where(),
        )
        self._state.save(self._home)
        write_private(folder / file, text)
        return folder / file

    def _start_redis(self, name: str) -> None:
        server = programs.install() / "bin" / "redis-server"
        Process(self._home, name).start([server, self._write(name, "redis.conf")])

    def _start_couchdb(self, name: str) -> None:
        release = programs.install() / "lib" / "couchdb"
        added = additions.install(release)
        query_server = f"./bin/couchjs -S {HEAP_BYTES} ./{added}/prelude.js ./share/server/main.js"
        environ = {"COUCHDB_INI_FILES": "", "COUCHDB_QUERY_SERVER_JAVASCRIPT": query_server}
        if self._state.nodes > 1:
            cluster.start_epmd(self._home, self._state, release)
            environ |= cluster.node_environ(self._home / name, self._state)
        files = [release / "etc" / "default.ini", self._write(name, "couchdb.ini")]
        files.append(self._home / name / "local.ini")
        files[-1].touch(mode=0o600)
        # The launcher splits COUCHDB_INI_FILES at spaces, so the files go in as arguments.
        Process(self._home, name).start(
            [release / "bin" / "couchdb", "-pa", release / added, "-couch_ini", *files],
            environ | {"COUCHDB_ARGS_FILE": str(self._write(name, "vm.args"))},
        )

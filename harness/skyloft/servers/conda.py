"""CouchDB and Redis as plain processes, from conda-forge's builds."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from skyloft.servers import programs
from skyloft.servers.config import render_config
from skyloft.servers.probes import couchdb_answers, redis_answers
from skyloft.servers.process import Process, free_port
from skyloft.state import State, write_private


class CondaBackend:
    def __init__(self, home: Path, state: State) -> None:
        self._home = home
        self._state = state

    def start(self, names: Collection[str]) -> None:
        for name in names:
            if not Process(self._home, name).find():
                self._state.ports[name] = free_port(self._state.ports.get(name, 0))
                (self._start_redis if name == "redis" else self._start_couchdb)(name)
        urls = dict(zip(self._state.node_names, self._state.couchdb_urls, strict=False))
        for name in names:
            if name == "redis":
                ready = partial(redis_answers, self._state.redis_url or "")
            else:
                ready = partial(couchdb_answers, urls[name])
            Process(self._home, name).wait_until(ready)

    def stop(self, name: str, *, kill: bool = False) -> bool:
        return Process(self._home, name).stop(kill=kill)

    def _write(self, name: str, file: str) -> Path:
        folder = self._home / name
        port = self._state.ports[name]
        text = render_config(file, self._state, host="127.0.0.1", port=port, data=folder / "data")
        self._state.save(self._home)
        write_private(folder / file, text)
        return folder / file

    def _start_redis(self, name: str) -> None:
        server = programs.install() / "bin" / "redis-server"
        Process(self._home, name).start([server, self._write(name, "redis.conf")])

    def _start_couchdb(self, name: str) -> None:
        release = programs.install() / "lib" / "couchdb"
        files = [release / "etc" / "default.ini", self._write(name, "couchdb.ini")]
        files.append(self._home / name / "local.ini")
        files[-1].touch(mode=0o600)
        # The launcher splits COUCHDB_INI_FILES at spaces, so the files go in as arguments.
        Process(self._home, name).start(
            [release / "bin" / "couchdb", "-couch_ini", *files],
            {"COUCHDB_ARGS_FILE": str(self._write(name, "vm.args")), "COUCHDB_INI_FILES": ""},
        )

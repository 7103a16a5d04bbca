"""A state folder's supervisord, which restarts programs that end and rotates their logs."""

import hashlib
import http.client
import os
import subprocess
import sys
import xmlrpc.client
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from skyloft.couch import Json
from skyloft.errors import SkyloftError
from skyloft.servers import probes
from skyloft.servers.config import render
from skyloft.servers.process import MARK, STOP_SECONDS, Process, end, free_port, ports_lock
from skyloft.state import LOOPBACK, State, new_secret, write_private

SUPERVISOR = "supervisor"
#: Each log is at most this, and has one older file of the same size.
LOG_BYTES = 2_000_000
#: A program that has ended counts as restarting until it has stayed up so long.
SETTLE_SECONDS = 4
_REPLY_SECONDS = 15
_SHUTTING_DOWN, _NO_SUCH_PROGRAM = 6, 10


@dataclass(frozen=True)
class Program:
    """How to run something. It is restarted when any of this changes."""

    command: Sequence[str | Path]
    environ: Mapping[str, str] = field(default_factory=dict)
    #: Its configuration files, and their text.
    files: Mapping[Path, str] = field(default_factory=dict)
    version: str = ""
    host: str = LOOPBACK


class _Mute(SkyloftError):
    """The supervisor does not answer."""


class Supervisor:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._run = home / "run"
        self._address = self._run / "supervisor.url"
        self.process = Process(home, SUPERVISOR)

    def keep(self, state: State, names: Sequence[str], describe: Callable[[str], Program]) -> None:
        """Have these programs running as described, whatever ran under their names before.

        One that is in `state.ports` keeps that port if it can, and listens when this returns.
        """
        watched = self.reports()
        stale = [name for name in names if not (name in watched and self._is(name, describe(name)))]
        if not stale:
            return
        self.stop(stale)
        ported = [name for name in stale if name in state.ports]
        with ports_lock():
            for name in ported:
                state.ports[name] = free_port(state.ports[name])
            programs = {name: describe(name) for name in stale}
            state.save(self._home)
            self._start(programs)
            for name in ported:
                listens = partial(probes.accepts, programs[name].host, state.ports[name])
                self.wait_until(name, listens)
        for name in stale:
            self.wait_until(name, partial(self._has_process, name))

    def wait_until(self, name: str, ready: Callable[[], bool]) -> None:
        """Fails as soon as the program ends."""
        report = partial(self._call, "getProcessInfo", name)
        last_end = report()["stop"]
        failure = Process(self._home, name).failure
        probes.wait_until(ready, lambda: report()["stop"] == last_end, failure)

    def stop(self, names: Collection[str], *, kill: bool = False) -> list[str]:
        """End these programs, supervised or not, and return those that were running."""
        watched = self.reports()
        if not watched:
            self.quit()  # If it only fails to answer, it would start them again.
        ours = [name for name in names if name in watched]
        killed = end(self._home, names, kill=True) if kill else []
        for name in ours:
            self._try("stopProcess", name, False)
        ended = end(self._home, names, kill=kill)
        for name in ours:
            # One that had just ended could not be told to stop, and may have been started again.
            while not self._try("removeProcessGroup", name):
                self._try("stopProcess", name, False)
                end(self._home, [name], kill=True)
        for name in names:
            self._script(name).unlink(missing_ok=True)
            Process(self._home, name).pid_file.unlink(missing_ok=True)
        return [name for name in names if name in {*ours, *killed, *ended}]

    def quit(self) -> None:
        """End the supervisor alone."""
        self.process.stop(kill=True)

    def reports(self) -> dict[str, Json]:
        """What it says of each program that it watches over, which is nothing if it is gone."""
        with suppress(_Mute):
            if self.process.find():
                return {report["name"]: report for report in self._call("getAllProcessInfo")}
        return {}

    def _has_process(self, name: str) -> bool:
        return Process(self._home, name).find() is not None

    def _is(self, name: str, program: Program) -> bool:
        script = self._script(name)
        return (
            script.exists()
            and script.read_bytes() == os.fsencode(self._script_text(name, program))
            and self._has_process(name)
        )

    def _script(self, name: str) -> Path:
        return self._run / f"{name}.sh"

    def _script_text(self, name: str, program: Program) -> str:
        """A script, since supervisor's own file cannot hold every path and password."""
        unseen = repr((program.version, program.files)).encode()
        return render(
            "program.sh",
            version=hashlib.sha256(unseen).hexdigest()[:16],
            environ={**program.environ, MARK: Process(self._home, name).pid_file},
            mark=MARK,
            command=program.command,
        )

    def _start(self, programs: Mapping[str, Program]) -> None:
        self.process.make_folders()
        for name, program in programs.items():
            for path, text in program.files.items():
                write_private(path, text)
            write_private(self._script(name), self._script_text(name, program))
        if self.process.find():
            self._configure([*self.reports(), *programs])
            self._call("reloadConfig")
            for name in programs:
                self._call("addProcessGroup", name)
        else:
            write_private(self._address, f"http://skyloft:{new_secret()}@{LOOPBACK}:{free_port()}")
            self._launch(self._configure(programs))

    def _configure(self, names: Collection[str]) -> Path:
        text = render(
            "supervisord.conf",
            address=urlsplit(self._address.read_text()),
            names=names,
            log_bytes=LOG_BYTES,
            stop_seconds=STOP_SECONDS,
        )
        write_private(path := self._run / "supervisord.conf", text)
        return path

    def _launch(self, config: Path) -> None:
        """supervisord puts itself in the background once it listens."""
        # Every program inherits these, and skyloft's own variables can hold the admin's password.
        environ = {k: v for k, v in os.environ.items() if not k.startswith("SKYLOFT_")}
        done = subprocess.run(
            [sys.executable, "-P", "-m", "supervisor.supervisord", "-c", config],
            cwd=self._home,
            env=environ | {MARK: str(self.process.pid_file)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise SkyloftError(f"the supervisor did not start: {' '.join(done.stderr.split())}")

    def _try(self, method: str, *args: str | bool) -> bool:
        """False if the program is there, but in the wrong state for that."""
        try:
            self._call(method, *args)
        except xmlrpc.client.Fault as fault:
            return bool(fault.faultCode == _NO_SUCH_PROGRAM)
        return True

    def _call(self, method: str, *args: str | bool) -> Any:
        try:
            with xmlrpc.client.ServerProxy(f"{self._address.read_text()}/RPC2", _Timed()) as server:
                return getattr(server.supervisor, method)(*args)
        except xmlrpc.client.Fault as fault:
            if fault.faultCode != _SHUTTING_DOWN:
                raise
        except (OSError, http.client.HTTPException, xmlrpc.client.ProtocolError):
            pass  # Not kept as the cause, since the last one's text holds the password.
        raise _Mute("the supervisor does not answer; run `skyloft up` again")


def is_restarting(report: Json) -> bool:
    """Whether a program has ended, and has not stayed up since."""
    unsettled = not report["pid"] or report["now"] - report["start"] < SETTLE_SECONDS
    return bool(report["stop"] and unsettled)


class _Timed(xmlrpc.client.Transport):
    def make_connection(self, host: Any) -> http.client.HTTPConnection:
        connection = super().make_connection(host)
        connection.timeout = _REPLY_SECONDS
        return connection

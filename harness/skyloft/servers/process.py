"""Background processes that outlive the command that started them."""

import os
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock

from skyloft.servers import probes, programs

# A pid is ours only if its process carries this variable, since pids are reused.
_MARK = "SKYLOFT_PID_FILE"
STOP_SECONDS = 40


def ports_lock() -> FileLock:
    """Held from choosing a port until its server answers, so that two starts never choose one."""
    return FileLock(programs.cache_folder() / "ports.lock")


def free_port(preferred: int = 0) -> int:
    """The preferred loopback port if nothing holds it, or else any free one."""
    try:
        probe = socket.create_server(("127.0.0.1", preferred))
    except OSError:
        probe = socket.create_server(("127.0.0.1", 0))
    with probe:
        return int(probe.getsockname()[1])


@dataclass(frozen=True)
class Process:
    """The process called `name` in a state folder, whether or not it is running."""

    home: Path
    name: str

    @property
    def log(self) -> Path:
        return self.home / "logs" / f"{self.name}.log"

    @property
    def _pid_file(self) -> Path:
        return self.home.resolve() / "run" / f"{self.name}.pid"

    def find(self) -> psutil.Process | None:
        """The running process. A stale pid file gives None."""
        with suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(int(self._pid_file.read_text()))
            # The environment reads as empty for an instant while a launcher script execs.
            for _ in range(20):
                if environ := process.environ():
                    return process if environ.get(_MARK) == str(self._pid_file) else None
                time.sleep(0.005)
        return None

    def start(self, command: Sequence[str | Path], environ: Mapping[str, str] = {}) -> None:
        for folder in (self.log.parent, self._pid_file.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            child = subprocess.Popen(
                command,
                cwd=self.home,
                env={**os.environ, **environ, _MARK: str(self._pid_file)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._pid_file.write_text(str(child.pid))
        threading.Thread(target=child.wait, daemon=True).start()

    def wait_until(self, ready: Callable[[], bool]) -> None:
        probes.wait_until(ready, self.find, f"{self.name} did not start; its log is {self.log}")

    def stop(self, *, kill: bool = False) -> bool:
        """End the process, abruptly if `kill`, and say whether it was running."""
        if process := self.find():
            family = [process]
            with suppress(psutil.NoSuchProcess):
                family += process.children(recursive=True)
                if not kill:
                    process.terminate()
                    _wait_for_exit(process)
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            _wait_for_exit(process)
        self._pid_file.unlink(missing_ok=True)
        return process is not None


def _wait_for_exit(process: psutil.Process) -> None:
    # Not `process.wait()`: in a container nothing may ever reap an orphan, and it would hang.
    deadline = time.monotonic() + STOP_SECONDS
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
            if time.monotonic() > deadline:
                return
            time.sleep(0.01)

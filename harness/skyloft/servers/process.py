"""Finding, starting and ending the background processes of a state folder."""

import os
import signal
import socket
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock

from skyloft.servers import probes, programs
from skyloft.state import LOOPBACK

#: A process is ours only if it carries this variable, since pids are reused. Its children inherit
#: it, so that they too can be found, whatever has become of their parent or of any file.
MARK = "SKYLOFT_PID_FILE"
STOP_SECONDS = 40


def ports_lock() -> FileLock:
    """Held from choosing a port until it is listened on, so that two starts never choose one."""
    return FileLock(programs.cache_folder() / "ports.lock")


def free_port(preferred: int = 0) -> int:
    """The preferred loopback port if nothing holds it, or else any free one."""
    try:
        probe = socket.create_server((LOOPBACK, preferred))
    except OSError:
        probe = socket.create_server((LOOPBACK, 0))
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
    def pid_file(self) -> Path:
        return self.home.resolve() / "run" / f"{self.name}.pid"

    def find(self) -> psutil.Process | None:
        """The running process. A stale pid file gives None."""
        with suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(int(self.pid_file.read_text()))
            # The environment reads as empty for an instant while a launcher script execs.
            for _ in range(20):
                if environ := process.environ():
                    return process if environ.get(MARK) == str(self.pid_file) else None
                time.sleep(0.005)
        return None

    def listens(self, port: int) -> bool:
        with suppress(psutil.Error):
            sockets = process.net_connections("tcp") if (process := self.find()) else []
            return any(s.status == psutil.CONN_LISTEN and s.laddr[1] == port for s in sockets)
        return False

    def last_words(self) -> str:
        """The last line of its log, which may just have been rotated."""
        for path in (self.log, self.log.with_suffix(".log.1")):
            with suppress(OSError, IndexError), path.open("rb") as log:
                log.seek(max(0, path.stat().st_size - 4_096))
                return log.read().decode(errors="replace").strip().splitlines()[-1][:300]
        return ""

    def make_folders(self) -> None:
        for folder in (self.home, self.log.parent, self.pid_file.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def start(self, command: Sequence[str | Path], environ: Mapping[str, str] = {}) -> None:
        """Start it with nothing to watch over it. `Supervisor` does that, and bounds its log."""
        self.make_folders()
        with self.log.open("ab") as log:
            child = subprocess.Popen(
                command,
                cwd=self.home,
                env={**os.environ, **environ, MARK: str(self.pid_file)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.pid_file.write_text(str(child.pid))
        threading.Thread(target=child.wait, daemon=True).start()

    def wait_until(self, ready: Callable[[], bool]) -> None:
        probes.wait_until(ready, self.find, self.failure)

    def failure(self) -> str:
        return f"{self.name} did not start; its log, {self.log}, ends: {self.last_words()}"

    def stop(self, *, kill: bool = False) -> bool:
        """End the process, abruptly if `kill`, and say whether it was running."""
        return bool(end(self.home, [self.name], kill=kill))


def marked(home: Path) -> dict[str, list[psutil.Process]]:
    """Everything that runs for a state folder, by name, each process before its children."""
    folder = home.resolve() / "run"
    found = defaultdict(list)
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if (mark := process.environ().get(MARK)) and Path(mark).parent == folder:
                process.create_time()  # It is remembered, so that sorting cannot fail.
                found[Path(mark).stem].append(process)
    return {name: sorted(family, key=psutil.Process.create_time) for name, family in found.items()}


def end(home: Path, names: Collection[str], *, kill: bool = False) -> list[str]:
    """End these processes together, and all their children. Returns those that were running."""
    heads = {name: family[0] for name, family in marked(home).items() if name in names}
    heads |= {name: process for name in names if (process := Process(home, name).find())}
    _signal(heads.values(), kill)
    if heads:
        _signal([p for name, family in marked(home).items() if name in names for p in family], True)
        _signal(heads.values(), True)
    return [name for name in names if name in heads]


def _signal(processes: Collection[psutil.Process], kill: bool) -> None:
    """And wait for their end. It is sent each second, since CouchDB ignores one while it boots."""
    for _ in range(STOP_SECONDS):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL if kill else signal.SIGTERM)
        for _ in range(100):
            if not (processes := [process for process in processes if _lives(process)]):
                return
            time.sleep(0.01)


def _lives(process: psutil.Process) -> bool:
    # Not `process.wait()`: in a container nothing may ever reap an orphan, and it would hang.
    with suppress(psutil.NoSuchProcess):
        is_zombie = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
        return process.is_running() and not is_zombie
    return False

"""Messages that wait on disk: files of one message a line, which `skyloft ingest` can read too."""

import itertools
import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import orjson

from skyloft.couch import Json
from skyloft.state import write_private

log = logging.getLogger(__name__)

_WAITING = ".jsonl"
_REFUSED = ".refused"


class Spool:
    """One thread may add while another takes. What was refused is tried again at the next start."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._numbers = itertools.count()
        self._unwritten: dict[Path, bytes] = {}
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for file in folder.glob(f"*{_REFUSED}"):
            file.rename(file.with_suffix(_WAITING))

    def add(self, messages: Sequence[Json], refused: bool = False) -> None:
        if not messages:
            return
        name = f"{time.time_ns():020}-{os.getpid()}-{next(self._numbers)}"
        file = self.folder / f"{name}{_REFUSED if refused else _WAITING}"
        lines = b"".join(orjson.dumps(message) + b"\n" for message in messages)
        try:
            write_private(file, os.fsdecode(lines))
        except OSError as error:
            if not self._unwritten:
                log.warning("cannot write in %s (%s); using memory", self.folder, error.strerror)
            self._unwritten[file] = lines

    def waiting(self) -> list[Path]:
        unwritten = [file for file in list(self._unwritten) if file.suffix == _WAITING]
        return sorted([*self.folder.glob(f"*{_WAITING}"), *unwritten], key=lambda file: file.name)

    def batches(self, size: int) -> Iterator[list[Json]]:
        """What waits, oldest first. A batch is removed only when the next one is asked for."""
        files: list[Path] = []
        messages: list[Json] = []
        waiting = self.waiting()
        for file in waiting:
            files.append(file)
            messages += self._read(file)
            if len(messages) >= size or file is waiting[-1]:
                for start in range(0, len(messages), size):
                    yield messages[start : start + size]
                for sent in files:
                    if not self._unwritten.pop(sent, None):
                        sent.unlink(missing_ok=True)
                files, messages = [], []

    def _read(self, file: Path) -> Iterator[Json]:
        with suppress(FileNotFoundError):  # Another `listen` has sent it.
            for line in (self._unwritten.get(file) or file.read_bytes()).splitlines():
                try:
                    yield orjson.loads(line)
                except orjson.JSONDecodeError:
                    log.warning("skipped a damaged line in %s", file)

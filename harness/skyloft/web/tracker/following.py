"""Following the archive for the pages, while giving way to a flood of uploads."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from skyloft.couch import Database
from skyloft.errors import SkyloftError
from skyloft.flights.live import Change, Live

_HEARTBEAT_SECONDS = 3
_PAUSE_SECONDS, _RETRY_SECONDS = 0.25, 0.7
# More changes a second than this are a flood. Pages wait for it to ebb, but only for so long.
_FLOOD = 100
_LONGEST_WAIT = 5


def follow(
    database: Database, live: Live, tell: Callable[[Change], None], stop: threading.Event
) -> None:
    while not stop.is_set():
        tell(change := live.poll(_HEARTBEAT_SECONDS))
        if change.error:
            stop.wait(_RETRY_SECONDS)
        with suppress(SkyloftError):  # The next poll says what is wrong.
            _wait_for_calm(database, stop)


def _wait_for_calm(database: Database, stop: threading.Event) -> None:
    deadline, before = time.monotonic() + _LONGEST_WAIT, _changes(database)
    while not stop.wait(_PAUSE_SECONDS) and time.monotonic() < deadline:
        if (now := _changes(database)) - before <= _FLOOD * _PAUSE_SECONDS:
            return
        before = now


def _changes(database: Database) -> int:
    about = database.request("GET", timeout=_HEARTBEAT_SECONDS)
    return int(about["update_seq"].partition("-")[0])

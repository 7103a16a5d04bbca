"""Hearing on one thread and sending on another, so that a slow network costs no datagram."""

import hashlib
import logging
import threading
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from cachetools import TTLCache

from skyloft.couch import Json
from skyloft.errors import LoginFailed, SkyloftError
from skyloft.receivers.listen import datagrams
from skyloft.receivers.listen.destinations import Destination
from skyloft.receivers.listen.ports import Ports
from skyloft.receivers.listen.spool import Spool
from skyloft.receivers.sondehub import BadRecord
from skyloft.text import printable

log = logging.getLogger(__name__)

BATCH_MESSAGES = 1_500
_RETRY_SECONDS = 1
# CouchDB locks out an account that keeps trying a wrong password.
_LOGIN_RETRY_SECONDS = 60
_REPEAT_WARNING_SECONDS = 600
_POLL_SECONDS = 0.2
_FINISH_SECONDS = 3


class Listener:
    def __init__(self, callsign: str, destination: Destination, home: Path) -> None:
        self._callsign = callsign
        self._destination = destination
        folder = hashlib.sha256(destination.name.encode()).hexdigest()[:12]
        self._spool = Spool(home / "listen" / folder)
        self._news = threading.Event()
        self._warned: TTLCache[str, None] = TTLCache(100, _REPEAT_WARNING_SECONDS)
        self._warning = threading.Lock()
        self._failure: Exception | None = None
        self._heard_all = False

    def run(self, ports: Ports, stop: threading.Event) -> None:
        """Until `stop` is set. Raises `LoginFailed` if the very first try is refused."""
        sender = threading.Thread(target=self._send, args=[stop], daemon=True)
        sender.start()
        numbers = ", ".join(map(str, ports.numbers))
        log.info("listening on UDP port %s, and sending to %s", numbers, self._destination.name)
        self._mention_other_spools()
        while not stop.is_set():
            self._keep(ports.burst(_POLL_SECONDS))
        self._keep(ports.burst(0))
        self._heard_all = True
        self._news.set()
        sender.join(_FINISH_SECONDS)
        if self._spool.waiting():
            log.info("what is not sent yet waits in %s for the next run", self._spool.folder)
        if self._failure:
            raise self._failure

    def _mention_other_spools(self) -> None:
        for folder in self._spool.folder.parent.iterdir():
            if folder != self._spool.folder and any(folder.glob("[0-9]*")):
                log.warning("messages for another destination wait in %s", folder)

    def _keep(self, heard: list[tuple[bytes, datetime]]) -> None:
        if messages := [message for each in heard for message in self._read(*each)]:
            self._spool.add(messages)
            self._news.set()

    def _read(self, datagram: bytes, heard: datetime) -> Iterator[Json]:
        try:
            yield from datagrams.messages(datagram, self._callsign, heard)
        except BadRecord as error:
            self._warn(f"ignored a datagram: {error}")

    def _send(self, stop: threading.Event) -> None:
        try:
            self._check_login()
            self._send_until(stop)
        except Exception as error:  # Raised again by `run`, since hearing alone would mislead.
            self._failure = error
            stop.set()

    def _check_login(self) -> None:
        try:
            self._destination.send([])
        except LoginFailed as error:
            raise LoginFailed(f"{error}; check the name and password in --to") from None
        except SkyloftError as error:
            self._warn(f"{error}; keeping what is heard")

    def _send_until(self, stop: threading.Event) -> None:
        working = False
        while True:
            self._news.clear()
            last = self._heard_all
            try:
                for batch in self._spool.batches(BATCH_MESSAGES):
                    if self._deliver(batch) and not working:
                        log.info("storing what is heard")
                        working = True
            except SkyloftError as error:
                self._warn(f"{error}; keeping what is heard", again=working)
                working = False
                if stop.wait(
                    _LOGIN_RETRY_SECONDS if isinstance(error, LoginFailed) else _RETRY_SECONDS
                ):
                    return
            else:
                if last:
                    return
                self._news.wait()

    def _deliver(self, batch: list[Json]) -> bool:
        """Send a batch, and say whether any of it was stored."""
        outcomes = self._destination.send(batch)
        for reason in {outcome.reason for outcome in outcomes if not outcome.ok}:
            self._warn(f"the archive refused a message: {reason}")
        # The operator can mend a lack of rights, so these are worth keeping.
        pairs = zip(batch, outcomes, strict=True)
        self._spool.add([each for each, end in pairs if end.error == "forbidden"], refused=True)
        return any(outcome.ok for outcome in outcomes)

    def _warn(self, text: str, again: bool = False) -> None:
        with self._warning:
            if again or text not in self._warned:
                self._warned[text] = None
                log.warning("%s", printable(text))

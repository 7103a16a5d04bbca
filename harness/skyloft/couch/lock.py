"""A lock that is kept in CouchDB, so that it holds between machines.

It is one document in a database of its own, which exists only while the lock is held. The holder
keeps rewriting the document. One that has stayed the same for its whole lease was left by a crash,
and is taken over. Each side times that by its own clock, so the clocks need not agree.
"""

import hashlib
import logging
import os
import random
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from skyloft.couch.client import Couch, Json
from skyloft.couch.database import Database
from skyloft.errors import CouchError, DocumentFault, NotFound, SkyloftError

LEASE_SECONDS = 10
WAIT_SECONDS = 600
_ID = "lock"
log = logging.getLogger(__name__)
#: What each thread holds, so that a step can take a lock that its caller has.
_held: dict[tuple[int, str, str], "_Lock"] = {}


class Busy(SkyloftError):
    """Somebody else has the lock."""


@contextmanager
def locked(
    couch: Couch,
    databases: Iterable[str],
    job: str,
    *,
    wait: float = WAIT_SECONDS,
    lease: float = LEASE_SECONDS,
) -> Iterator[Callable[[], None]]:
    """Keep other jobs off these databases, which need not exist. It takes a server admin.

    `job` is a noun, such as "deploy". Yields a function that raises `Busy` if the lock was lost,
    as it is by a laptop that sleeps.
    """
    with ExitStack() as stack:
        locks = []
        # Always in one order, or two jobs could each wait for what the other has.
        for name in sorted(set(databases)):
            key = (threading.get_ident(), couch.addresses[0], name)
            if key not in _held:
                _held[key] = stack.enter_context(_Lock(couch, name, job, lease).holding(wait))
                stack.callback(_held.pop, key)
            locks.append(_held[key])

        def confirm() -> None:
            for lock in locks:
                lock.confirm()

        yield confirm


class _Lock:
    def __init__(self, couch: Couch, name: str, job: str, lease: float) -> None:
        self._name = name
        digest = hashlib.sha256(name.encode()).hexdigest()
        self._database = Database(couch, f"skyloft_lock_{digest[:16]}")
        self._claim: Json = {
            "_id": _ID,
            "token": secrets.token_hex(8),
            "holder": f"{job} (process {os.getpid()} on {socket.gethostname()})",
            "lease": lease,
        }

    @contextmanager
    def holding(self, wait: float) -> Iterator["_Lock"]:
        self._acquire(wait)
        done = threading.Event()
        threading.Thread(target=self._renew, args=[done], daemon=True).start()
        try:
            yield self
        finally:
            done.set()
            # If the server is out of reach, the lease runs out.
            with suppress(SkyloftError):
                self.confirm()
                self._database.drop()

    def confirm(self) -> None:
        with suppress(NotFound):
            if self._claims()[0]:
                return
        raise Busy(f"this job stalled, and another took over {self._name}; run it again")

    def _acquire(self, wait: float) -> None:
        deadline, told = time.monotonic() + wait, False
        first_seen: dict[str, float] = {}
        while True:
            try:
                if not (others := self._try(first_seen)):
                    return
                holder = others[0]["holder"]
                if time.monotonic() > deadline:
                    raise Busy(f"another {holder} is at work on {self._name}; try again later")
                if not told:
                    log.warning("Waiting for another %s to finish with %s.", holder, self._name)
                told = True
            except (CouchError, DocumentFault) as error:
                # Others make and delete the database meanwhile, which fails in several ways.
                if getattr(error, "status", 0) in {401, 403}:
                    raise SkyloftError(
                        "this needs a server admin's name and password in the address"
                    ) from None
                if time.monotonic() > deadline:
                    raise
            time.sleep(random.uniform(0.05, 0.25))

    def _try(self, first_seen: dict[str, float]) -> list[Json]:
        """Take the lock, or return the claims that stand in the way."""
        self._database.create()
        while True:
            mine, others = self._claims()
            if mine and not others:
                return []
            now = time.monotonic()
            stale = [c for c in others if now - first_seen.setdefault(c["_rev"], now) > c["lease"]]
            # A cluster can accept two claims at once. Whoever sees that withdraws.
            for claim in mine + stale:
                self._database.delete(claim)
            if len(others) > len(stale):
                return others
            self._database.put(self._claim)

    def _claims(self) -> tuple[list[Json], list[Json]]:
        """Ours, and the others'."""
        claims = [doc for doc in self._database.leaves([_ID])[0] if not doc.get("_deleted")]
        mine = [claim for claim in claims if claim["token"] == self._claim["token"]]
        return mine, [claim for claim in claims if claim not in mine]

    def _renew(self, done: threading.Event) -> None:
        while not done.wait(self._claim["lease"] / 5):
            with suppress(SkyloftError):
                for claim in self._claims()[0]:
                    self._database.put(claim)

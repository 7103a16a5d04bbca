"""What is running, how well, and if not, why not."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from skyloft.channels.mirror.follower import Sync
from skyloft.errors import SkyloftError
from skyloft.operations import replicate
from skyloft.operations.services import SERVICES
from skyloft.servers.backend import backend_for
from skyloft.servers.probes import full_disk, http_answers, redis_answers
from skyloft.servers.process import Process, free_port
from skyloft.servers.supervisor import SUPERVISOR, Supervisor, is_restarting
from skyloft.settings import Settings
from skyloft.state import LOOPBACK, State, http_url

#: The states in which a part is not doing its work.
DOWN = {"stopped", "restarting", "full"}


@dataclass(frozen=True)
class Part:
    """`lag` is the number of changes that the sync, or a replication, has still to carry over."""

    name: str
    state: str
    pid: int | None = None
    address: str | None = None
    lag: int | None = None
    reason: str | None = None


def parts(settings: Settings) -> Iterator[Part]:
    if not settings.couchdb_urls:
        yield Part("couchdb", "stopped", reason="nothing has been started in this state folder")
        return
    survey = _Survey(settings)
    nodes = list(survey.couchdb())
    yield from (*nodes, *survey.redis(), *survey.services(), *survey.surroundings())
    if any(node.state == "running" for node in nodes):
        yield from _replications(settings)


class _Survey:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._home = settings.home
        self._state = State.load(self._home, spare=False)
        self._reports = Supervisor(self._home).reports()
        self._full = full_disk(self._home)

    def couchdb(self) -> Iterator[Part]:
        settings, state = self._settings, self._state
        own = dict(zip(state.couchdb_urls, state.node_names, strict=False))
        for url, address in zip(settings.couchdb_urls, settings.couch().addresses, strict=True):
            part = self._server(own.get(url), http_answers(url, "/_up"))
            yield replace(part, name="couchdb", address=address)

    def redis(self) -> Iterator[Part]:
        if url := self._settings.redis_url:
            address = "redis://" + url.rpartition("@")[2].removeprefix("redis://")
            own = "redis" if url == self._state.redis_url else None
            part = self._server(own, redis_answers(url))
            yield replace(part, name="redis", address=address.partition("?")[0])

    def services(self) -> Iterator[Part]:
        if self._state.gateway_url:
            for name in SERVICES:
                part = self._service(name)
                yield replace(part, lag=_lag(self._settings)) if name == "sync" else part
        elif self._settings.redis_url:
            yield Part("sync", "elsewhere", lag=_lag(self._settings))

    def surroundings(self) -> Iterator[Part]:
        """The disk and the supervisor, which are worth a line only when they fail."""
        if self._full and self._state.ports:
            yield Part("disk", "full", reason=self._full)
        if not self._reports and any(Process(self._home, n).find() for n in self._state.ports):
            yield Part(SUPERVISOR, "stopped", reason="a part that ends will not be started again")

    def _server(self, name: str | None, answers: bool) -> Part:
        """`name` is None for a server that is not ours."""
        pid = None
        with suppress(SkyloftError):
            pid = backend_for(self._home, self._state).pid(name) if name else None
        if answers:
            return Part("", "running", pid)
        if name and self._state.backend == "conda":
            return self._down(name, pid)
        return Part("", "stopped", pid, reason=(name and self._full) or "it does not answer")

    def _service(self, name: str) -> Part:
        process, port = Process(self._home, name), self._state.ports.get(name)
        pid = found.pid if (found := process.find()) else None
        works = process.listens(port) if port else pid and not self._is_restarting(name)
        address = (
            self._state.gateway_url if name == "gateway" else port and http_url(LOOPBACK, port)
        )
        part = Part(name, "running", pid) if works else self._down(name, pid)
        return replace(part, address=address or None)

    def _is_restarting(self, name: str) -> bool:
        return name in self._reports and is_restarting(self._reports[name])

    def _down(self, name: str, pid: int | None) -> Part:
        process, port = Process(self._home, name), self._state.ports.get(name)
        restarting = self._is_restarting(name)
        log = f"; its log ends: {words}" if (words := process.last_words()) else ""
        if port and free_port(port) != port and not process.listens(port):
            reason = f"another program has its port, {port}"
        elif restarting:
            reason = f"it ended, and is being started again{log}"
        elif pid:
            reason = f"it does not answer{log}"
        elif process.pid_file.exists():
            reason = f"it ended with no supervisor to start it again{log}"
        else:
            reason = "it was stopped, or has not been started"
        return Part(
            name, "restarting" if restarting else "stopped", pid, reason=self._full or reason
        )


def _replications(settings: Settings) -> Iterator[Part]:
    if settings.couch().is_admin():
        for link in replicate.links(settings):
            name = f"replication ({link.direction})"
            error = link.error
            yield Part(name, link.state, address=link.peer, lag=link.pending, reason=error)


def _lag(settings: Settings) -> int | None:
    try:
        return Sync(settings).lag()
    except SkyloftError:
        return None

"""Everything that belongs to one state folder: the servers, and the services beside them."""

from collections.abc import Collection, Mapping
from contextlib import nullcontext
from dataclasses import replace

from filelock import FileLock

from skyloft.accounts import Accounts
from skyloft.design.stage import OnProgress, quietly
from skyloft.errors import SkyloftError, Unavailable
from skyloft.operations import replicate, services
from skyloft.operations.deploying import upgrade
from skyloft.operations.services import SERVICES, Gateway
from skyloft.servers.backend import backend_for
from skyloft.servers.cluster import EPMD
from skyloft.servers.probes import full_disk, redis_answers
from skyloft.servers.process import marked
from skyloft.servers.supervisor import SUPERVISOR, Supervisor
from skyloft.settings import Settings
from skyloft.state import State

USUAL_PORTS = {"couchdb": 5984, "redis": 6379}
USUAL_PORTS |= {name: service.port for name, service in SERVICES.items() if service.port}


class Stack:
    """Starts and stops what `settings.home` holds. Servers named by URL are left to their owner."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._home = settings.home
        self._lock = FileLock(self._home / "up.lock")

    def up(
        self,
        gateway: Gateway | None = None,
        *,
        backend: str | None = None,
        nodes: int | None = None,
        ports: Mapping[str, int] = USUAL_PORTS,
        on_progress: OnProgress = quietly,
    ) -> Settings:
        """Start whatever is not running, deploy, and return when everything answers."""
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        gateway = gateway or Gateway()
        with self._lock:
            if trouble := full_disk(self._home):
                raise SkyloftError(trouble)
            gateway.check(self._home)
            self.start_servers(backend=backend, nodes=nodes, ports=ports)
            if not redis_answers(self.settings.redis_url or ""):
                raise Unavailable("Redis does not answer; check SKYLOFT_REDIS_URL and its password")
            upgrade(self.settings, on_progress)
            state = services.start(self.settings, gateway, ports)
            # A service that an earlier version had, and this one has not.
            if retired := self._running_besides([*SERVICES, *state.node_names, "redis", EPMD]):
                Supervisor(self._home).stop(retired)
            Accounts(self.settings).publish_callsigns()
            replicate.follow_port(self.settings)
        self.settings = replace(
            self.settings, gateway_url=state.gateway_url, push_url=state.push_url
        )
        return self.settings

    def start_servers(
        self, *, backend: str | None = None, nodes: int | None = None, ports: Mapping[str, int] = {}
    ) -> Settings:
        """Start CouchDB and Redis alone."""
        state = State.load(self._home, spare=False)
        own_couchdb = self.settings.couchdb_urls == state.couchdb_urls
        own_redis = self.settings.redis_url == state.redis_url
        if nodes and nodes != state.nodes:
            if state.couchdb_urls:
                raise SkyloftError(
                    f"{self._home} was made with --nodes {state.nodes}; to change that, "
                    "back up, start in a new SKYLOFT_HOME and restore"
                )
            state.nodes = nodes
        names = (state.node_names if own_couchdb else []) + (["redis"] if own_redis else [])
        if names:
            runner = backend_for(self._home, state, backend)
            state.ports = {name: ports[name] for name in names if name in ports} | state.ports
            runner.start(names)
        if own_couchdb:
            self.settings = replace(self.settings, couchdb_urls=state.couchdb_urls)
        if own_redis:
            self.settings = replace(self.settings, redis_url=state.redis_url)
        return self.settings

    def stop_server(self, name: str, *, kill: bool = False) -> bool:
        """Stop `redis` or one CouchDB node. `start_servers` brings it back."""
        state = State.load(self._home)
        return bool(state.backend) and backend_for(self._home, state).stop(name, kill=kill)

    def down(self, *, kill: bool = False) -> list[str]:
        """Stop everything, keeping the data, and return the names of what was running.

        What runs is found by its mark, so this needs neither the supervisor nor any file.
        """
        with self._lock if self._home.is_dir() else nullcontext():
            state, supervisor = State.salvage(self._home), Supervisor(self._home)
            servers = ["redis", *state.node_names]
            stopped = supervisor.stop(self._running_besides([*servers, EPMD]), kill=kill)
            if state.backend == "docker":
                runner = backend_for(self._home, state)
                stopped += [name for name in servers if runner.stop(name, kill=kill)]
            stopped += supervisor.stop(self._running_besides([]), kill=kill)
            supervisor.quit()
            return stopped

    def recover(self) -> None:
        """Stop everything, and write a `state.json` with which `up` opens the data again."""
        self.down()
        State.salvage(self._home).save(self._home)

    def erase(self) -> None:
        """Kill everything, and remove the data that is kept outside the state folder."""
        self.down(kill=True)
        if (state := State.salvage(self._home)).backend:
            backend_for(self._home, state).erase()

    def _running_besides(self, names: Collection[str]) -> list[str]:
        running = {*marked(self._home), *Supervisor(self._home).reports()}
        return sorted(running - {SUPERVISOR, *names})

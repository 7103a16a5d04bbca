"""Everything that belongs to one state folder: the servers, and the services beside them."""

from collections.abc import Mapping
from dataclasses import replace

from filelock import FileLock

from skyloft.accounts import Accounts
from skyloft.design.stage import OnProgress
from skyloft.errors import SkyloftError, Unavailable
from skyloft.operations import replicate, services
from skyloft.operations.deploying import upgrade
from skyloft.operations.services import SERVICES, Gateway
from skyloft.servers.backend import backend_for
from skyloft.servers.probes import redis_answers
from skyloft.servers.process import Process, ports_lock
from skyloft.settings import Settings
from skyloft.state import State

USUAL_PORTS = {"couchdb": 5984, "redis": 6379, "gateway": 8084}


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
        on_progress: OnProgress = lambda name, share: None,
    ) -> Settings:
        """Start whatever is not running, deploy, and return when everything answers."""
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._lock:
            self.start_servers(backend=backend, nodes=nodes, ports=ports)
            if not redis_answers(self.settings.redis_url or ""):
                raise Unavailable("Redis does not answer; check SKYLOFT_REDIS_URL and its password")
            upgrade(self.settings, on_progress)
            with ports_lock():
                url = services.start(self.settings, gateway or Gateway(), ports.get("gateway", 0))
            Accounts(self.settings).publish_callsigns()
            replicate.follow_port(self.settings)
        self.settings = replace(self.settings, gateway_url=url)
        return self.settings

    def start_servers(
        self, *, backend: str | None = None, nodes: int | None = None, ports: Mapping[str, int] = {}
    ) -> Settings:
        """Start CouchDB and Redis alone."""
        state = State.load(self._home)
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
            with ports_lock():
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
        """Stop everything, keeping the data, and return the names of what was running."""
        if not self._home.is_dir():
            return []
        with self._lock:
            stopped = [name for name in SERVICES if Process(self._home, name).stop(kill=kill)]
            servers = ["redis", *State.load(self._home).node_names]
            return stopped + [name for name in servers if self.stop_server(name, kill=kill)]

    def erase(self) -> None:
        """Kill everything, and remove the data that is kept outside the state folder."""
        self.down(kill=True)
        if (state := State.load(self._home)).backend:
            backend_for(self._home, state).erase()

"""Everything that belongs to one state folder: the servers, and the services beside them."""

import sys
from dataclasses import dataclass, replace

from filelock import FileLock

from skyloft.accounts import Accounts, least_privilege
from skyloft.design.deploy import deploy
from skyloft.errors import SkyloftError
from skyloft.policy import Role
from skyloft.servers.backend import backend_for
from skyloft.servers.probes import gateway_answers
from skyloft.servers.process import Process, free_port
from skyloft.settings import Settings
from skyloft.state import State

USUAL_PORTS = {"couchdb": 5984, "redis": 6379, "gateway": 8084}


@dataclass(frozen=True)
class Service:
    """A skyloft command that runs in the background, under an account with only these roles."""

    command: tuple[str, ...]
    roles: tuple[Role, ...]


SERVICES = {
    "gateway": Service(("serve",), (Role.GATEWAY,)),
    "sync": Service(("sync",), (Role.PUSH,)),
    "healer": Service(("heal", "--follow"), (Role.HEALER, Role.PUSH)),
}


class Stack:
    """Starts and stops what `settings.home` holds. Servers named by URL are left to their owner."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._home = settings.home
        self._lock = FileLock(self._home / "up.lock")

    def up(
        self,
        *,
        public: bool = False,
        backend: str | None = None,
        nodes: int | None = None,
        ports: dict[str, int] = USUAL_PORTS,
    ) -> Settings:
        """Start whatever is not running, deploy, and return when everything answers."""
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._lock:
            self.start_servers(backend=backend, nodes=nodes, ports=ports)
            deployed = deploy(self.settings)
            Accounts(self.settings).publish_callsigns()
            self._start_services(public, ports.get("gateway", 0), restart=bool(deployed))
        return self.settings

    def start_servers(
        self, *, backend: str | None = None, nodes: int | None = None, ports: dict[str, int] = {}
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

    def _start_services(self, public: bool, usual_port: int, *, restart: bool) -> None:
        for name, service in SERVICES.items():
            process = Process(self._home, name)
            settings = least_privilege(self.settings, name, service.roles)
            command = [sys.executable, "-m", "skyloft", *service.command]
            state = State.load(self._home)
            if restart or (name == "gateway" and public != state.public):
                process.stop()
            if process.find():
                continue
            if name == "gateway":
                state.public = public
                state.ports[name] = free_port(state.ports.get(name, usual_port))
                state.save(self._home)
                command += ["--port", str(state.ports[name]), *(["--public"] if public else [])]
            process.start(command, settings.environ())
        url = State.load(self._home).gateway_url or ""
        Process(self._home, "gateway").wait_until(lambda: gateway_answers(url))

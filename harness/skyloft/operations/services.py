"""The table of skyloft's own services, and keeping them running."""

import os
import shlex
import socket
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skyloft.accounts import least_privilege
from skyloft.errors import SkyloftError
from skyloft.policy import Role
from skyloft.servers.addresses import gateway_for_others, is_loopback
from skyloft.servers.process import Process, free_port
from skyloft.servers.supervisor import Program, Supervisor
from skyloft.settings import Settings
from skyloft.state import LOOPBACK, State


@dataclass(frozen=True)
class Service:
    """A skyloft command that keeps running, under an account that has only `roles`."""

    command: str
    roles: Sequence[Role]
    #: The port that it usually has, if it takes a --port.
    port: int | None = None
    redis: bool = False
    #: Whether it needs the gateway's address, to link to the tracker.
    links: bool = False


SERVICES = {
    "gateway": Service("serve", [Role.GATEWAY], port=8084),
    "push": Service("channel serve", [Role.PUSH], port=7777, redis=True),
    "sync": Service("sync", [Role.PUSH], redis=True),
    "healer": Service("heal --follow", [Role.HEALER, Role.PUSH]),
    "parser": Service("payload follow", [Role.PARSER]),
    "alerts": Service("alert run", [Role.ALERTS, Role.PUSH], links=True),
}

# Besides skyloft's own, the variables that a service takes from the latest `up`.
_PASSED_ON = {"PYTHONPATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"}
_PASSED_ON |= {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}


@dataclass(frozen=True)
class Gateway:
    """The options of `up`. With no `port` the gateway keeps the one it had, or takes a free one."""

    public: bool = False
    host: str = LOOPBACK
    port: int | None = None

    @classmethod
    def in_force(cls, state: State) -> "Gateway":
        """The port counts as an option once other people depend on it."""
        shared = state.public or not is_loopback(state.gateway_host)
        return cls(state.public, state.gateway_host, state.ports.get("gateway") if shared else None)

    @property
    def options(self) -> list[str]:
        options = ["--public"] if self.public else []
        options += ["--host", self.host] if self.host != LOOPBACK else []
        return options + (["--port", str(self.port)] if self.port else [])

    @property
    def command(self) -> str:
        return shlex.join(["skyloft", "up", *self.options])

    def shut_out(self, before: "Gateway") -> list[str]:
        """Who could reach the gateway with the options `before`, and now cannot."""
        lost = {
            "people with no account": before.public and not self.public,
            "other machines": is_loopback(self.host) and not is_loopback(before.host),
        }
        return [who for who, is_lost in lost.items() if is_lost]

    def check(self, home: Path) -> None:
        """Refuse what cannot work, before a gateway that does work is stopped."""
        try:
            family = socket.getaddrinfo(self.host, 0)[0][0]
            socket.create_server((self.host, 0), family=family).close()
        except (OSError, UnicodeError):
            raise SkyloftError(
                f"{self.host!r} is not an address of this machine; --host 0.0.0.0 means all of them"
            ) from None
        port = self.port
        if port and free_port(port) != port and not Process(home, "gateway").listens(port):
            raise SkyloftError(f"port {port} is taken; choose another --port")


def start(settings: Settings, gateway: Gateway, ports: Mapping[str, int]) -> State:
    """Start or restart whichever is not running as wanted. `ports` are the ones to try first."""
    logins = {name: least_privilege(settings, name, row.roles) for name, row in SERVICES.items()}
    state = State.load(settings.home)
    # An address that only repeats our own is dropped, since ours may be about to change.
    named_gateway = settings.gateway_url if settings.gateway_url != state.gateway_url else None
    named_push = settings.push_url if settings.push_url != state.push_url else None
    ported = [name for name, row in SERVICES.items() if row.port]
    state.ports = {name: ports.get(name, 0) for name in ported} | state.ports
    state.ports["gateway"] = gateway.port or state.ports["gateway"]
    state.gateway_host, state.public = gateway.host, gateway.public
    version = _installed()

    def describe(name: str) -> Program:
        row = SERVICES[name]
        link = (named_gateway or gateway_for_others(state)) if row.links else None
        redis_url = settings.redis_url if row.redis else None
        own = replace(logins[name], gateway_url=link, push_url=named_push, redis_url=redis_url)
        listening = replace(gateway if name == "gateway" else Gateway(), port=state.ports.get(name))
        command = [sys.executable, "-P", "-m", "skyloft", *row.command.split(), *listening.options]
        return Program(command, _environ(own), version=version, host=listening.host)

    # People wait for those that listen, so they have the processor first.
    for names in (ported, [name for name in SERVICES if name not in ported]):
        Supervisor(settings.home).keep(state, names, describe)
    return state


def _environ(settings: Settings) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name.isidentifier() and (name.startswith("SKYLOFT_") or name.upper() in _PASSED_ON)
    }
    return dict(sorted((inherited | settings.environ()).items()))


def _installed() -> str:
    """Changes with any file of the package, so that an upgrade restarts the services."""
    files = sorted(Path(__file__).parents[1].rglob("*.*"))
    return repr([(str(file), file.stat().st_mtime_ns) for file in files if file.suffix != ".pyc"])

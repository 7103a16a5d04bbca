"""The gateway, the sync and the healer, as background processes."""

import hashlib
import sys
from dataclasses import dataclass
from pathlib import Path

from skyloft.accounts import least_privilege
from skyloft.errors import SkyloftError
from skyloft.policy import Role
from skyloft.servers.probes import http_answers
from skyloft.servers.process import Process, free_port
from skyloft.settings import Settings
from skyloft.state import State

#: Each one's command, and the only roles that its account has.
SERVICES = {
    "gateway": (["serve"], [Role.GATEWAY]),
    "sync": (["sync"], [Role.PUSH]),
    "healer": (["heal", "--follow"], [Role.HEALER, Role.PUSH]),
}


@dataclass(frozen=True)
class Gateway:
    """With no `port` it keeps the one it had, or takes a free one."""

    public: bool = False
    host: str = "127.0.0.1"
    port: int | None = None


def start(settings: Settings, gateway: Gateway, usual_port: int) -> str:
    """Start or restart whichever is not running as wanted, and return the gateway's address."""
    for name, (command, roles) in SERVICES.items():
        environ = least_privilege(settings, name, roles).environ() | {"SKYLOFT_GATEWAY_URL": ""}
        if name != "sync":
            environ["SKYLOFT_REDIS_URL"] = ""
        state = State.load(settings.home)
        process = Process(settings.home, name)
        if name == "gateway":
            command = [*command, "--host", gateway.host, *(["--public"] if gateway.public else [])]
        # This file is written anew by an upgrade, which therefore restarts the services.
        how = repr((command, environ, __file__, Path(__file__).stat().st_mtime))
        fingerprint = hashlib.sha256(how.encode()).hexdigest()
        moves = name == "gateway" and gateway.port not in {None, state.ports.get(name)}
        if process.find() and state.services.get(name) == fingerprint and not moves:
            continue
        if moves:
            _require_free(gateway.port)  # Before a working gateway is stopped.
        process.stop()
        if name == "gateway":
            _require_free(gateway.port)
            port = gateway.port or free_port(state.ports.get(name, usual_port))
            state.ports[name], state.gateway_host, state.public = port, gateway.host, gateway.public
            command = [*command, "--port", str(port)]
        state.services[name] = fingerprint
        state.save(settings.home)
        process.start([sys.executable, "-m", "skyloft", *command], environ)
    url = State.load(settings.home).gateway_url or ""
    Process(settings.home, "gateway").wait_until(lambda: http_answers(url, "/health"))
    return url


def _require_free(port: int | None) -> None:
    if port and free_port(port) != port:
        raise SkyloftError(f"port {port} is taken; choose another --port")

"""What a way of running CouchDB and Redis has to offer, and the choice between them."""

from collections.abc import Collection
from pathlib import Path
from typing import Protocol

from skyloft.errors import SkyloftError
from skyloft.servers import programs
from skyloft.servers.conda import CondaBackend
from skyloft.state import State

BACKENDS = ("conda", "docker")


class Backend(Protocol):
    """Runs servers by name: `redis`, and those in `State.node_names`."""

    def start(self, names: Collection[str]) -> None:
        """Start those that are stopped or out of date, save their ports, and wait for answers."""

    def stop(self, name: str, *, kill: bool = False) -> bool:
        """Stop one server, keeping its data, and say whether it was running."""

    def pid(self, name: str) -> int | None:
        """The server's process, if it has one."""

    def erase(self) -> None:
        """Remove whatever stopped servers keep outside the state folder."""


def backend_for(home: Path, state: State, wanted: str | None = None) -> Backend:
    """The backend that holds this state folder's data. The first start settles which that is."""
    if wanted and wanted not in BACKENDS:
        raise SkyloftError(f"the backend must be {' or '.join(BACKENDS)}")
    if wanted and state.backend not in {"", wanted}:
        raise SkyloftError(
            f"{home} holds data of the {state.backend} backend; to change that, "
            "back up, start in a new SKYLOFT_HOME and restore"
        )
    state.backend = state.backend or wanted or _choose(home, state)
    if state.backend == "conda":
        return CondaBackend(home, state)
    from skyloft.servers.docker import DockerBackend

    return DockerBackend(home, state)


def _choose(home: Path, state: State) -> str:
    try:
        programs.install()
    except programs.NoBuild as no_build:
        from skyloft.servers.docker import DockerBackend, NoDocker

        try:
            DockerBackend(home, state).client.ping()
        except NoDocker as no_docker:
            raise SkyloftError(f"{no_build}, and {no_docker}") from None
        return "docker"
    return "conda"

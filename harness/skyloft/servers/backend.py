"""What a way of running CouchDB and Redis has to offer, and the choice between them."""

from collections.abc import Collection
from pathlib import Path
from typing import Protocol

from skyloft.servers.conda import CondaBackend
from skyloft.state import State


class Backend(Protocol):
    """Runs servers by name: `redis`, and those in `State.node_names`."""

    def start(self, names: Collection[str]) -> None:
        """Start those that are stopped, save their ports, and return when all of them answer."""

    def stop(self, name: str, *, kill: bool = False) -> bool:
        """Stop one server, keeping its data, and say whether it was running."""


def backend_for(home: Path, state: State, wanted: str | None = None) -> Backend:
    """The backend that holds this state folder's data. The first call settles which that is."""
    state.backend = state.backend or wanted or "conda"
    return CondaBackend(home, state)

"""Joining CouchDB nodes on this machine into a cluster that listens only on loopback."""

import socket
from contextlib import suppress
from functools import partial
from pathlib import Path

from skyloft.couch import Couch
from skyloft.errors import Conflict
from skyloft.servers.process import Process, free_port
from skyloft.state import State, write_private

#: Erlang's name server. The cluster has its own, on a port of its own.
EPMD = "epmd"


def start_epmd(home: Path, state: State, release: Path) -> None:
    process = Process(home, EPMD)
    if not process.find():
        port = state.ports[EPMD] = free_port(state.ports.get(EPMD, 0))
        program = next(release.glob("erts-*/bin/epmd"))
        process.start([program, "-address", "127.0.0.1", "-port", str(port)])
        process.wait_until(lambda: _accepts(port))


def node_environ(folder: Path, state: State) -> dict[str, str]:
    # The cookie goes in a file, since an argument would show in the process list.
    write_private(folder / ".erlang.cookie", state.secret("erlang"))
    return {"HOME": str(folder), "ERL_EPMD_PORT": str(state.ports[EPMD])}


def join(home: Path, state: State) -> None:
    """Return once every node knows, and is connected to, every other."""
    nodes = sorted(f"{name}@127.0.0.1" for name in state.node_names)
    first = Couch(state.couchdb_urls[0])
    for node in set(nodes) - set(first.request("GET", "/_membership")["cluster_nodes"]):
        with suppress(Conflict):
            first.request("PUT", f"/_node/_local/_nodes/{node}", {})
    whole = {"all_nodes": nodes, "cluster_nodes": nodes}
    for name, url in zip(state.node_names, state.couchdb_urls, strict=True):
        Process(home, name).wait_until(partial(_sees, Couch(url), whole))


def _sees(node: Couch, membership: dict[str, list[str]]) -> bool:
    return bool(node.request("GET", "/_membership") == membership)


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

"""Joining CouchDB nodes on this machine into a cluster that listens only on loopback."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from skyloft.couch import Couch
from skyloft.errors import Conflict
from skyloft.servers.process import Process
from skyloft.servers.supervisor import Program
from skyloft.state import LOOPBACK, State

#: Erlang's name server. The cluster has its own, on a port of its own.
EPMD = "epmd"


def epmd(state: State, release: Path) -> Program:
    program = next(release.glob("erts-*/bin/epmd"))
    return Program([program, "-address", LOOPBACK, "-port", str(state.ports[EPMD])])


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

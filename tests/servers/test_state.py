"""A `state.json` that is missing or damaged, and the gateway's address for other machines."""

import json
import socket
from types import SimpleNamespace

import psutil
import pytest

from skyloft import Archive, SkyloftError
from skyloft.operations.deploying import deploy
from skyloft.operations.services import Gateway
from skyloft.operations.stack import Stack
from skyloft.servers.addresses import gateway_for_others
from skyloft.servers.process import marked
from skyloft.state import FILE, SPARE, State
from tests.servers.folders import settings_of
from tests.support import doc_id, needs_conda, received


def changed(**fields):
    return lambda text: json.dumps(json.loads(text) | fields)


@pytest.mark.parametrize(
    "damage",
    [
        None,
        lambda text: "",
        lambda text: text[:50],
        lambda text: "[]",
        lambda text: "{}",
        changed(ports=[5984]),
        changed(ports={"couchdb": "5984"}),
        changed(secrets={}),
        changed(nodes="1"),
    ],
)
def test_up_refuses_at_once_while_other_commands_use_the_spare(home, damage):
    state = State(ports={"couchdb": 1}, secrets={"couchdb": "x"})
    state.save(home)
    file = home / FILE
    file.write_text(damage(file.read_text())) if damage else file.unlink()
    with pytest.raises(SkyloftError, match=r"state.json is (damaged|missing).*--recover"):
        Stack(settings_of(home)).up()
    assert (State.load(home), marked(home)) == (state, {})
    Stack(settings_of(home)).recover()
    assert State.load(home, spare=False) == state


@needs_conda
def test_with_no_copy_at_all_down_stops_everything_and_the_data_is_recovered(home, skyloft):
    settings = Stack(settings_of(home)).start_servers()
    deploy(settings, checked=False)
    Archive(settings).add(received("kept"))
    uuid = settings.couch().request("GET", "/")["uuid"]
    for name in (FILE, SPARE):
        (home / name).unlink()
    assert "is missing" in skyloft("up").stderr
    assert (skyloft("down").stderr, marked(home)) == ("Stopped couchdb, redis.\n", {})
    assert skyloft("up", "--recover").returncode == 0
    assert Archive(settings_of(home)).get(doc_id("kept"))
    assert settings_of(home).couch().request("GET", "/")["uuid"] == uuid


def test_a_gateway_that_listens_everywhere_has_this_machines_address(monkeypatch):
    networks = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "10.0.0.2", "wlan0": "10.0.1.7"}
    addresses = {
        n: [SimpleNamespace(family=socket.AF_INET, address=a)] for n, a in networks.items()
    }
    links = {name: SimpleNamespace(isup=name != "eth0") for name in networks}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: links)
    state = State(gateway_host="0.0.0.0", ports={"gateway": 8084})
    assert gateway_for_others(state) == "http://10.0.1.7:8084"
    assert Gateway.in_force(state).command == "skyloft up --host 0.0.0.0 --port 8084"
    assert Gateway().shut_out(Gateway.in_force(state)) == ["other machines"]
    assert gateway_for_others(State(ports={"gateway": 8084})) == "http://127.0.0.1:8084"

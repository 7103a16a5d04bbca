"""`up`, `down`, `status`, `env` and `demo`."""

import json
import os
import socket
from urllib.parse import urlsplit

import psutil

from skyloft import ChannelStore, Lookups, Settings
from skyloft.operations.services import SERVICES
from skyloft.servers.process import Process
from tests.support import Http, eventually, received


def ours(home):
    """The running processes that belong to a state folder, by name."""
    found = {file.stem: Process(home, file.stem).find() for file in (home / "run").glob("*.pid")}
    return {name: process for name, process in found.items() if process}


def test_up_down_and_up_again(home, skyloft):
    assert "skyloft up" in skyloft("payloads").stderr
    first = skyloft("up", "--public")
    assert first.returncode == 0, first.stderr
    env = json.loads(skyloft("env", "--json").stdout)
    password = urlsplit(env["SKYLOFT_COUCHDB_URL"]).password
    assert password not in first.stdout + first.stderr
    assert ((home / "state.json").stat().st_mode & 0o777, home.stat().st_mode & 0o777) == (
        0o600,
        0o700,
    )
    running = ours(home)
    sockets = [c for process in running.values() for c in process.net_connections()]
    assert {c.laddr.ip for c in sockets if c.status == "LISTEN"} == {"127.0.0.1"}
    assert not any(password in str(running[name].environ()) for name in SERVICES)
    assert Http(env["SKYLOFT_GATEWAY_URL"]).post("/messages", json=received()).status_code == 201

    settings = Settings.load({"SKYLOFT_HOME": str(home)})
    token = ChannelStore(settings).register("c", "u").token
    eventually(lambda: Lookups(settings).version(token) == 0)
    status = {part["name"]: part for part in json.loads(skyloft("status", "--json").stdout)}
    assert {part["state"] for part in status.values()} == {"running"}
    assert (list(status), status["sync"]["lag"]) == (["couchdb", "redis", *SERVICES], 0)

    assert Http(env["SKYLOFT_PUSH_URL"]).get("/health").status_code == 200
    for role in ("admin", "parser", "replicator"):
        address = skyloft("user", "add", f"my-{role}", "--role", role).stdout.strip()
        assert address.endswith(f"@{urlsplit(env['SKYLOFT_GATEWAY_URL']).netloc}/")

    assert skyloft("up", "--public", **env).returncode == 0
    taken = skyloft("up", "--public", "--port", urlsplit(env["SKYLOFT_REDIS_URL"]).port)
    assert ("is taken" in taken.stderr, ours(home)) == (True, running)

    assert skyloft("down").returncode == 0
    assert (ours(home), skyloft("status").returncode) == ({}, 1)

    # Meanwhile its ports are taken, and its pids are reused by a process that is not ours.
    for name in ("couchdb", "gateway"):
        (home / "run" / f"{name}.pid").write_text(str(os.getpid()))
    couchdb, gateway = (
        urlsplit(env[f"SKYLOFT_{name}_URL"]).port for name in ("COUCHDB", "GATEWAY")
    )
    with socket.create_server(("127.0.0.1", couchdb)), socket.create_server(("127.0.0.1", gateway)):
        assert skyloft("up").returncode == 0
    assert [payload["name"] for payload in json.loads(skyloft("payloads", "--json").stdout)] == [
        "T"
    ]
    moved = json.loads(skyloft("env", "--json").stdout)["SKYLOFT_GATEWAY_URL"]
    assert Http(moved).post("/messages", json=received()).status_code == 401
    assert "--nodes 1" in skyloft("up", "--nodes", "3").stderr


def test_up_on_existing_servers_starts_only_the_services(home, skyloft, settings):
    environ = settings.environ() | {"SKYLOFT_HOME": str(home)}
    assert skyloft("up", **environ).returncode == 0
    assert ours(home).keys() == {*SERVICES, "supervisor"}
    assert skyloft("down", **environ).returncode == 0
    assert settings.couch().user()["name"]


def test_the_demo_has_a_folder_of_its_own_and_ends_with_its_page(home, skyloft):
    done = skyloft("demo", SKYLOFT_COUCHDB_URL="http://127.0.0.1:9")
    assert done.returncode == 0, done.stderr
    assert [path.name for path in home.iterdir()] == ["demo"]
    assert all(text in done.stdout for text in ('"receivers"', "burst at", "curl ", "Redis"))
    page = Http(done.stdout.split()[-1])
    assert "SKYLARK" in {flight["payload"] for flight in page.get("api/flights").json()["flights"]}
    pids = [process.pid for process in ours(home / "demo").values()]
    assert "the demo" in skyloft("down").stderr
    assert all(not psutil.pid_exists(p) or psutil.Process(p).status() == "zombie" for p in pids)

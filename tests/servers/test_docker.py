"""The Docker backend, through the real SDK, against a stand-in for the engine."""

import json
import re
import tempfile
import threading
from pathlib import Path

import pytest

from skyloft import Archive, Settings, SkyloftError
from skyloft.operations.stack import Stack
from skyloft.servers import programs
from skyloft.servers.backend import backend_for
from skyloft.state import State
from tests.servers.engine import Engine
from tests.support import received


@pytest.fixture
def engine(monkeypatch):
    with tempfile.TemporaryDirectory() as folder, Engine(Path(folder)) as engine:
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/sock")
        threading.Thread(target=engine.serve_forever, daemon=True).start()
        yield engine
        engine.shutdown()
        for name in engine.containers:
            engine.process(name).stop(kill=True)


@pytest.fixture
def no_build(monkeypatch):
    def install():
        raise programs.NoBuild("conda-forge has no couchdb for this platform")

    monkeypatch.setattr(programs, "install", install)


def test_containers_keep_their_data_in_named_volumes(engine, home, skyloft):
    done = skyloft("up", "--backend", "docker")
    assert done.returncode == 0, done.stderr
    settings = Settings.load({"SKYLOFT_HOME": str(home)})
    Archive(settings).add(received())
    couchdb, redis = engine.created
    assert engine.images == {"couchdb:3.5", "redis:8"}
    assert couchdb["HostConfig"]["PortBindings"]["5984/tcp"][0]["HostIp"] == "127.0.0.1"
    assert redis["HostConfig"]["PortBindings"]["6379/tcp"][0]["HostIp"] == "127.0.0.1"
    assert re.fullmatch(
        r"skyloft-\w+-couchdb:/opt/couchdb/data:rw", couchdb["HostConfig"]["Binds"][0]
    )
    # The official image refuses to start unless a file in local.d has an admin in just this way.
    assert couchdb["file"].startswith("/opt/couchdb/etc/local.d/")
    assert re.search(r"\[admins\]\n[^;]\w+", couchdb["text"])
    assert "js_engine = quickjs" in couchdb["text"]
    assert [each["HostConfig"]["RestartPolicy"]["Name"] for each in engine.created] == [
        "always"
    ] * 2
    assert redis["Cmd"] == ["redis-server", redis["file"]]

    assert (skyloft("up").returncode, len(engine.created)) == (0, 2)
    assert "docker backend" in skyloft("up", "--backend", "conda").stderr
    assert (skyloft("down").returncode, engine.containers) == (0, {})
    Stack(settings).start_servers()
    done = skyloft("track", "T", "--json")
    assert (done.stderr, len(json.loads(done.stdout or "[]"))) == ("", 1)
    Stack(settings).erase()
    assert [path for path in engine.folder.glob("skyloft-*") if path.is_dir()] == []


def test_docker_is_chosen_where_conda_forge_has_no_build(engine, no_build, tmp_path):
    state = State()
    backend_for(tmp_path, state)
    assert state.backend == "docker"


def test_with_neither_the_message_says_what_to_install(no_build, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    with pytest.raises(SkyloftError, match=r"no couchdb for this platform.*install and start"):
        backend_for(tmp_path, State())

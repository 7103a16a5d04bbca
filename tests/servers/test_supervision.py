"""What `up` started looks after itself. These tests share one state folder, and leave it up."""

import itertools
import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

import psutil
import pytest
import requests

from skyloft import Archive, ChannelStore, Lookups, SkyloftError
from skyloft.operations import services
from skyloft.operations.services import SERVICES, Gateway
from skyloft.operations.stack import Stack
from skyloft.operations.status import parts
from skyloft.servers import probes
from skyloft.servers.process import Process, marked
from skyloft.servers.supervisor import Supervisor
from tests.servers.folders import run_in, settings_of, state_folder, status_of
from tests.support import Http, doc_id, eventually, needs_conda, received

pytestmark = needs_conda
EVERYTHING = ["couchdb", "redis", *SERVICES]


def up(home):
    return Stack(settings_of(home)).up(Gateway(public=True), ports={})


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with state_folder(tmp_path_factory.mktemp("supervised")) as home:
        up(home)
        yield home


def pids(home):
    return {part.name: part.pid for part in parts(settings_of(home)) if part.state == "running"}


def stream(settings, token, stop, stored):
    """Uploads and notifies until `stop`. Returns the highest version that was acknowledged."""
    gateway, store, highest = Http(settings.gateway_url), ChannelStore(settings), 0
    for number in itertools.count(1):
        if stop.wait(0.05):
            return highest
        with suppress(requests.RequestException):
            if gateway.post("/messages", json=received(f"{token} {number}")).ok:
                stored.append(doc_id(f"{token} {number}"))
        with suppress(SkyloftError):
            store.notify(token, number)
            highest = number


@pytest.mark.parametrize(
    "waves",
    [[EVERYTHING], pytest.param([[name] for name in EVERYTHING], marks=pytest.mark.soak)],
    ids=["together", "in turn"],
)
def test_whatever_is_killed_comes_back_and_nothing_acknowledged_is_lost(home, waves):
    settings, stop, stored = settings_of(home), threading.Event(), []
    token = ChannelStore(settings).register(f"chid{len(waves)}", "phone").token
    before = {name: part["pid"] for name, part in status_of(home).items()}
    family = marked(home)["couchdb"]
    assert (list(before), "couchjs" in {p.name() for p in family}) == (EVERYTHING, True)

    def more_is_stored():
        count = len(stored)
        eventually(lambda: len(stored) > count + 2, 60)

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(stream, settings, token, stop, stored)
        try:
            for wave in waves:
                more_is_stored()
                for name in wave:
                    os.kill(before[name], signal.SIGKILL)
                for name in wave:
                    eventually(lambda n=name: pids(home).get(n) not in (None, before[n]), 60)
            more_is_stored()  # With no account, so the gateway is still public.
        finally:
            stop.set()
    assert Archive(settings).database.fetch(stored).keys() == set(stored)
    eventually(lambda: (Lookups(settings).version(token) or 0) >= writing.result() > 0)
    assert not set(family) & set(marked(home)["couchdb"])


def test_status_says_why_a_part_is_down_and_keeps_the_options(home):
    port = urlsplit(settings_of(home).gateway_url).port
    Process(home, "gateway").stop(kill=True)
    with socket.create_server(("127.0.0.1", port)):
        done = run_in(home, "status")
    assert (done.returncode, f"another program has its port, {port}" in done.stdout) == (1, True)
    assert f"`skyloft up --public --port {port}`" in done.stderr
    eventually(lambda: "gateway" in pids(home))


def test_a_full_disk_is_named(home, monkeypatch):
    monkeypatch.setattr(probes, "FULL_BYTES", 2**80)
    [disk] = [part for part in parts(settings_of(home)) if part.state != "running"]
    assert (disk.name, "the disk is full" in disk.reason) == ("disk", True)
    with pytest.raises(SkyloftError, match="the disk is full"):
        up(home)


def test_a_plain_up_says_what_it_closed_and_restarts_only_the_gateway(home):
    before = eventually(lambda: len(found := pids(home)) == len(EVERYTHING) and found)
    done = run_in(home, "up")
    assert "now closed" in done.stderr
    assert "`skyloft up --public --port" in done.stderr
    assert [name for name, pid in pids(home).items() if pid != before[name]] == ["gateway"]
    assert Http(settings_of(home).gateway_url).post("/messages", json=received()).status_code == 401


def test_an_upgrade_restarts_the_services_and_ends_those_that_it_dropped(home, monkeypatch):
    before = pids(home)
    monkeypatch.setattr(services, "_installed", lambda: "the next version")
    last = [*SERVICES][-1]
    monkeypatch.delitem(SERVICES, last)
    up(home)
    assert {name for name, pid in pids(home).items() if pid == before[name]} == {"couchdb", "redis"}
    assert not psutil.pid_exists(before[last])
    assert last not in Supervisor(home).reports()


def test_a_killed_supervisor_strands_nothing(home):
    Process(home, "supervisor").find().kill()
    orphans = {process for family in marked(home).values() for process in family}
    eventually(lambda: "supervisor" in [part.name for part in parts(settings_of(home))])
    up(home)
    assert list(pids(home)) == EVERYTHING
    assert not orphans & {process for family in marked(home).values() for process in family}

"""No client, however it behaves, takes the gateway from the others."""

import json
import resource
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import psutil
import pytest

from tests.support import Http, eventually, position, received, sentence, unique
from tests.web.running import gateway

MEGABYTES = 150


@contextmanager
def crowd(running, count, sending=b""):
    """Connections that send this much and then do nothing, not even read."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, count + 500), hard))
    with ExitStack() as stack:
        for _ in range(count):
            client = stack.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.settimeout(10)
            client.connect(("127.0.0.1", int(running.url.rpartition(":")[2])))
            with suppress(ConnectionError):
                client.sendall(sending)
        yield


@contextmanager
def memory(running):
    """A list that gains the process's size in megabytes, every few milliseconds."""
    sizes, stop, process = [], threading.Event(), psutil.Process(running.pid)

    def watch():
        while not stop.wait(0.005):
            sizes.append(process.memory_info().rss / 1e6)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(watch)
        try:
            yield sizes
        finally:
            stop.set()


def uploads(running, count=1):
    messages = [position(unique("L"), note="x" * 1_000)] * count
    answers = Http(running.url).post("/messages", json=messages, timeout=10).json()
    return {answer["result"] for answer in answers} == {"created"}


def queued(running):
    lines = Http(running.url).get("/metrics").text.splitlines()
    return next(float(x.split()[1]) for x in lines if x.startswith("skyloft_queued_uploads"))


def test_live_uploads_pass_a_backlog(settings):
    """Even their own sender's, and on a sentence that the backlog holds."""
    texts = [sentence(f"T,{n}") for n in range(5_000)]
    with ThreadPoolExecutor(1) as pool, gateway(settings, "--public") as running:
        assert uploads(running)
        pool.submit(Http(running.url).post, "/messages", json=[received(t, "A") for t in texts])
        eventually(lambda: queued(running) > 1)
        for text in (sentence("T,live"), texts[-1]):
            assert running.http.post("/messages", json=received(text, "B")).status_code == 201
        assert queued(running) > 1_000


def test_silent_connections_block_nothing_though_files_are_few(shared_settings, monkeypatch):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (1_024, 1_024))

    monkeypatch.setattr("subprocess.Popen", partial(subprocess.Popen, preexec_fn=few_files))
    with gateway(shared_settings, "--public") as running:
        with crowd(running, 1_030):
            assert uploads(running)
        assert len(running.output()) < 2_000


@pytest.mark.parametrize(
    ("count", "sending"),
    [
        (
            200,
            b"POST /messages HTTP/1.1\r\nHost: a\r\nContent-Length: 2000000\r\n\r\n"
            + b" " * 1_900_000,
        ),
        (200, b"POST /messages HTTP/1.1\r\n" + b"A: %b\r\n" % (b"a" * 8_000) * 120),
    ],
    ids=["stalled bodies", "endless headers"],
)
def test_memory_is_bounded(public, count, sending):
    with memory(public) as sizes, crowd(public, count, sending):
        assert uploads(public, 100)
    assert max(sizes) < MEGABYTES


@pytest.mark.soak
@pytest.mark.parametrize(
    "sending",
    [b"", b"GET /_uuids?count=1000 HTTP/1.1\r\nHost: a\r\n\r\n" * 300],
    ids=["silent", "not reading"],
)
def test_those_who_keep_the_gateway_waiting_are_closed(shared_settings, sending):
    """At the real limit. `test_serving.py` has the quick form."""
    with gateway(shared_settings) as running, crowd(running, 30, sending):
        process = psutil.Process(running.pid)
        eventually(lambda: len(process.net_connections()) > 30)
        eventually(lambda: len(process.net_connections()) < 10, 35)


def test_refusals_cannot_fill_the_log(shared_settings):
    with gateway(shared_settings, "--public") as running:
        running.http.post("/messages", data=json.dumps([0] * 5_000))
        assert "refused 4990 more messages" in running.output()
        for _ in range(500):
            running.http.get("/nowhere")
        assert len(running.output().splitlines()) < 400
        assert 'refusals_total{status="400"} 5000' in running.http.get("/metrics").text

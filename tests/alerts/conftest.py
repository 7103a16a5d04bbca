import json
import subprocess

import pytest

from skyloft.servers.probes import http_answers
from skyloft.servers.process import free_port
from skyloft.servers.programs import install
from tests.support import Http, eventually, unique


class Topic:
    """A new topic on the ntfy server at `port`."""

    def __init__(self, port):
        self.name, self.port = unique("secret"), port
        self.url = f"ntfy://127.0.0.1:{port}/{self.name}?mode=private"

    def messages(self):
        reply = Http(f"http://127.0.0.1:{self.port}").get(f"/{self.name}/json?poll=1")
        reply.raise_for_status()
        return [json.loads(line) for line in reply.iter_lines()]

    def titles(self):
        return [message["title"] for message in self.messages()]


@pytest.fixture(scope="session")
def ntfy():
    """The port of a real ntfy server."""
    port = free_port()
    serve = [install(["ntfy"]) / "bin/ntfy", "serve", "--listen-http", f"127.0.0.1:{port}"]
    unlimited = ["--visitor-request-limit-exempt-hosts", "127.0.0.1"]
    with subprocess.Popen(serve + unlimited, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: http_answers(f"http://127.0.0.1:{port}", "/v1/health"))
            yield port
        finally:
            server.kill()


@pytest.fixture
def topic(ntfy):
    return Topic(ntfy)

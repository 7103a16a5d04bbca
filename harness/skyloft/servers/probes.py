"""Whether a server answers, and whether it has room."""

import shutil
import socket
import time
from collections.abc import Callable
from pathlib import Path

from skyloft.couch import Couch
from skyloft.errors import CouchError, SkyloftError, Unavailable
from skyloft.state import LOOPBACK, State, http_url, local_address

START_SECONDS = 60
FULL_BYTES = 1_000_000


def full_disk(home: Path) -> str | None:
    """What to say if the state folder has no room left."""
    if home.is_dir() and shutil.disk_usage(home).free < FULL_BYTES:
        return f"the disk is full: {home} has no space left, and nothing can be stored until it has"
    return None


def accepts(host: str, port: int) -> bool:
    try:
        socket.create_connection((local_address(host), port), timeout=5).close()
    except OSError:
        return False
    return True


def http_answers(url: str, path: str) -> bool:
    try:
        Couch(url).request("GET", path, timeout=5)
    except (Unavailable, CouchError):
        return False
    return True


def redis_answers(url: str) -> bool:
    import redis

    try:
        with redis.Redis.from_url(url, socket_timeout=5, retry=None) as client:
            return bool(client.ping())
    except (redis.RedisError, ValueError):
        return False


def answers(state: State, name: str) -> bool:
    """Whether one of a state folder's own servers does."""
    if name == "redis":
        return redis_answers(state.redis_url or "")
    return http_answers(http_url(LOOPBACK, state.ports[name]), "/_up")


def wait_until(
    ready: Callable[[], bool], alive: Callable[[], object], failure: Callable[[], str]
) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not ready():
        if not alive() or time.monotonic() > deadline:
            raise SkyloftError(failure())
        time.sleep(0.02)

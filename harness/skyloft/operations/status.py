"""What is running, and how well."""

from collections.abc import Iterator
from dataclasses import dataclass

from skyloft.channels.mirror.follower import Sync
from skyloft.errors import SkyloftError
from skyloft.operations import replicate
from skyloft.servers.probes import http_answers, redis_answers
from skyloft.servers.process import Process
from skyloft.settings import Settings
from skyloft.state import State


@dataclass(frozen=True)
class Part:
    """`lag` is the number of changes that the sync, or a replication, has still to carry over."""

    name: str
    state: str
    address: str | None = None
    lag: int | None = None


def _state(running: object) -> str:
    return "running" if running else "stopped"


def parts(settings: Settings) -> Iterator[Part]:
    if not settings.couchdb_urls:
        yield Part("couchdb", "stopped")
        return
    nodes = [
        Part("couchdb", _state(http_answers(url, "/_up")), address)
        for url, address in zip(settings.couchdb_urls, settings.couch().addresses, strict=True)
    ]
    yield from nodes
    if settings.redis_url:
        address = "redis://" + settings.redis_url.rpartition("@")[2].removeprefix("redis://")
        yield Part("redis", _state(redis_answers(settings.redis_url)), address.partition("?")[0])
    started = State.load(settings.home).services
    if url := State.load(settings.home).gateway_url:
        yield Part("gateway", _state(Process(settings.home, "gateway").find()), url)
    if "sync" in started or settings.redis_url:
        running = Process(settings.home, "sync").find()
        state = _state(running) if "sync" in started else "elsewhere"
        yield Part("sync", state, lag=_lag(settings))
    if "healer" in started:
        yield Part("healer", _state(Process(settings.home, "healer").find()))
    if (
        any(node.state == "running" for node in nodes)
        and "_admin" in settings.couch().user()["roles"]
    ):
        for link in replicate.links(settings):
            yield Part(f"replication ({link.direction})", link.state, link.peer, link.pending)


def _lag(settings: Settings) -> int | None:
    try:
        return Sync(settings).lag()
    except SkyloftError:
        return None

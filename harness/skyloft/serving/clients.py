"""Telling clients apart, and holding each to a rate."""

import ipaddress
import time
from contextlib import suppress

from aiohttp import web
from cachetools import LRUCache

CLIENTS = 20_000


def address_of(request: web.Request) -> str:
    """The client's address. Only a proxy on this machine is believed about that."""
    forwarded = request.headers.get("X-Forwarded-For")
    if forwarded and request.remote in {"127.0.0.1", "::1"}:
        with suppress(ValueError):
            return str(ipaddress.ip_address(forwarded.rpartition(",")[2].partition("%")[0].strip()))
    return request.remote or "unknown"


class Buckets:
    """A token bucket for each client, which holds `burst` tokens when full."""

    def __init__(self, per_second: float, burst: float) -> None:
        self.per_second = per_second
        self._burst = burst
        self._buckets: LRUCache[str, tuple[float, float]] = LRUCache(CLIENTS)

    def take(self, client: str, cost: float = 1) -> bool:
        """False for a client that has nothing left. A large cost may leave it in debt."""
        now = time.monotonic()
        if (tokens := self._tokens(client, now)) >= 1:
            self._buckets[client] = (tokens - cost, now)
        return tokens >= 1

    def delay(self, client: str) -> float:
        """The seconds until this client has a token."""
        return max(0, 1 - self._tokens(client, time.monotonic())) / self.per_second

    def _tokens(self, client: str, now: float) -> float:
        tokens, then = self._buckets.get(client, (self._burst, now))
        return min(self._burst, tokens + (now - then) * self.per_second)

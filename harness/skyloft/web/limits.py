"""How much the gateway takes, and from whom. `docs/gateway.md` lists these."""

import time

from cachetools import LRUCache, TTLCache

from skyloft.web.refusal import Refusal

BODY_BYTES = 2_000_000
BODY_SECONDS = 30
BATCH_MESSAGES = 5_000
QUEUE_MESSAGES = 20_000
QUEUE_BYTES = 32_000_000
SILENT_SECONDS = 5
RATE = 1_000
BURST_SECONDS = 10
VIEWERS = 1_000
WRONG_PASSWORDS_A_SECOND = 10
# Half the room that anonymous listeners have in a document, so no one address can fill it.
UPLOADS_OF_A_SENTENCE = 500
_CLIENTS = 50_000


class Rates:
    """A token bucket for each client, which is an account or else an address."""

    def __init__(self, per_second: float) -> None:
        self.per_second = per_second
        self._buckets: LRUCache[str, tuple[float, float]] = LRUCache(_CLIENTS)

    def charge(self, client: str, cost: float) -> None:
        """Refuse a client that has nothing left. A large request may leave it in debt."""
        now = time.monotonic()
        burst = self.per_second * BURST_SECONDS
        tokens, then = self._buckets.get(client, (burst, now))
        tokens = min(burst, tokens + (now - then) * self.per_second)
        if tokens < 1:
            raise Refusal(429, "rate", f"over the limit of {self.per_second:g} uploads a second")
        self._buckets[client] = (tokens - cost, now)


class Shares:
    """How many receivers each anonymous address has added to each sentence, in the last hour."""

    def __init__(self) -> None:
        self._counts: TTLCache[tuple[str, str], int] = TTLCache(_CLIENTS, 3600)

    def take(self, address: str, sentence: str) -> bool:
        count = self._counts.get((address, sentence), 0)
        if count < UPLOADS_OF_A_SENTENCE:
            self._counts[address, sentence] = count + 1
        return count < UPLOADS_OF_A_SENTENCE

    def give_back(self, address: str, sentence: str) -> None:
        self._counts[address, sentence] = self._counts.get((address, sentence), 1) - 1

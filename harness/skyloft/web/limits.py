"""How much the gateway takes, and from whom. `docs/gateway.md` lists these."""

from collections.abc import Sized

from cachetools import TTLCache

from skyloft.serving import Bounds, Buckets
from skyloft.web.refusal import Refusal

CONNECTIONS = Bounds(connections=2_000, silent_seconds=20, held_bytes=24_000_000)
BODY_BYTES = 2_000_000
BODY_SECONDS = 30
BATCH_MESSAGES = 5_000
QUEUE_MESSAGES = 25_000
QUEUE_BYTES = 16_000_000
# The part of the queue that one sender's backlog may fill, and that all backlogs may.
SENDER_SHARE = 0.8
BACKLOG_SHARE = 0.9
# A small request goes ahead of backlogs, unless it is a list whose sender has many waiting.
URGENT_BYTES = 8_000
URGENT_MESSAGES = 50
SILENT_SECONDS = 5
RATE = 1_000
BURST_SECONDS = 10
VIEWERS = 1_000
RELAYED_REQUESTS = 100
RELAYED_BYTES = 64_000_000
WRONG_PASSWORDS_A_SECOND = 10
# Half the room that anonymous listeners have in a document, so no one address can fill it.
UPLOADS_OF_A_SENTENCE = 500
_SHARES = 20_000


class Rates(Buckets):
    """A client is an account, or else an address."""

    def __init__(self, per_second: float) -> None:
        super().__init__(per_second, per_second * BURST_SECONDS)

    def charge(self, client: str, cost: float) -> None:
        if not self.take(client, cost):
            raise Refusal(429, "rate", f"over the limit of {self.per_second:g} uploads a second")


class Shares:
    """How many receivers each anonymous address has added to each sentence, in the last hour."""

    def __init__(self) -> None:
        self._counts: TTLCache[tuple[str, str], int] = TTLCache(_SHARES, 3600)

    def take(self, address: str, sentence: str) -> bool:
        count = self._counts.get((address, sentence), 0)
        if count < UPLOADS_OF_A_SENTENCE:
            self._counts[address, sentence] = count + 1
        return count < UPLOADS_OF_A_SENTENCE

    def give_back(self, address: str, sentence: str) -> None:
        self._counts[address, sentence] = self._counts.get((address, sentence), 1) - 1


def check_count(messages: Sized) -> None:
    if len(messages) > BATCH_MESSAGES:
        raise Refusal(413, "too_large", f"send at most {BATCH_MESSAGES} messages at a time")

"""The channel store's lookups, answered from Redis."""

from typing import Any

from skyloft.channels.mirror import layout
from skyloft.channels.mirror.connection import connect, redis_errors
from skyloft.channels.records import Channel
from skyloft.settings import Settings


class Lookups:
    """Fast reads that lag CouchDB by the sync's delay. Safe to share between threads."""

    def __init__(self, settings: Settings | None = None, patience: float = 10) -> None:
        """A Redis that is silent for `patience` seconds counts as down."""
        self._redis = connect(settings or Settings.load(), patience)

    def version(self, token: str) -> int | None:
        # With a colon it is no token, and would name one of the other keys.
        version = None if ":" in token else self._ask("GET", token)
        return int(version) if version and version.isdecimal() else None

    def chid(self, token: str) -> str | None:
        chid: str | None = self._ask("GET", layout.CHID_OF_TOKEN + token)
        return chid

    def channel(self, chid: str) -> Channel | None:
        token, uaid = self._ask("HMGET", layout.CHANNEL_OF_CHID + chid, "token", "uaid")
        version = self.version(token) if token else None
        return None if version is None else Channel(chid, uaid, token, version)

    def chids(self, uaid: str) -> set[str]:
        return set(self._ask("SMEMBERS", layout.CHIDS_OF_UAID + uaid))

    def pending(self, uaid: str) -> dict[str, int]:
        """The pending version of each of a device's channels that has one."""
        chids = list(self._ask("SMEMBERS", layout.PENDING_OF_UAID + uaid))
        versions = self._ask("MGET", *(layout.PENDING_OF_CHID + c for c in chids)) if chids else []
        return {chid: int(v) for chid, v in zip(chids, versions, strict=True) if v is not None}

    def chids_of(self, tokens: list[str]) -> list[str | None]:
        """`chid` for many tokens, in one request."""
        return self._ask("MGET", *(layout.CHID_OF_TOKEN + t for t in tokens)) if tokens else []

    def tokens_of(self, chids: list[str]) -> list[str | None]:
        """The token of each of these channels, in one request."""
        pipeline = self._redis.pipeline(transaction=False)
        for chid in chids:
            pipeline.hget(layout.CHANNEL_OF_CHID + chid, "token")
        with redis_errors():
            return list(pipeline.execute())

    def _ask(self, *command: str) -> Any:
        with redis_errors():
            return self._redis.execute_command(*command)  # type: ignore[no-untyped-call]

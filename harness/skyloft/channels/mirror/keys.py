"""The Redis side of the sync: the mirrored keys, and the bookkeeping that goes with them."""

import itertools
import logging
from collections.abc import Iterable, Iterator
from importlib import resources
from typing import Any, NamedTuple

import orjson

from skyloft.channels.mirror.connection import connect
from skyloft.channels.mirror.layout import Fact, redacted
from skyloft.settings import Settings

log = logging.getLogger(__name__)
PAGE = 1_000


class Checkpoint(NamedTuple):
    """How far the feed has been applied, and the marker of the database that it came from."""

    marker: str = ""
    since: str = ""

    def __str__(self) -> str:
        return f"{self.marker} {self.since}".strip()


class Mirror:
    def __init__(self, settings: Settings) -> None:
        self.redis: Any = connect(settings)
        self._keys = [
            f"skyloft:sync:{settings.channels_db}:{name}"
            for name in ("checkpoint", "docs", "sources", "owned")
        ]
        self._state, self._docs, _, self._owned = self._keys
        script = resources.files(__package__).joinpath("apply.lua").read_text(encoding="utf-8")
        self._script = self.redis.register_script(script)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(*(self.redis.get(self._state) or "").split())

    def apply(
        self, changes: Iterable[tuple[str, list[Fact]]], old: Checkpoint, new: Checkpoint
    ) -> bool:
        """Commit documents' facts with the checkpoint `new`, unless it is no longer `old`."""
        blocked = self._script(self._keys, [str(old), str(new), orjson.dumps(list(changes))])
        for key in blocked or ():
            log.warning("left %s alone: something else wrote that Redis key", redacted(key))
        return blocked is not None

    def forget(self, ids: Iterable[str], checkpoint: Checkpoint) -> bool:
        """Take documents out of the mirror."""
        ids = iter(ids)
        while page := list(itertools.islice(ids, PAGE)):
            if not self.apply(((id, []) for id in page), checkpoint, checkpoint):
                return False
        return True

    def document_ids(self) -> Iterator[str]:
        return (id for id, _ in self.redis.hscan_iter(self._docs, count=PAGE))

    def owned_keys(self) -> set[str]:
        return set(self.redis.sscan_iter(self._owned, count=PAGE))

    def clear(self) -> None:
        """Remove everything that the sync wrote."""
        self.forget(self.document_ids(), self.checkpoint())
        self.redis.delete(self._state)

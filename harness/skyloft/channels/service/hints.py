"""The Redis mirror, as the service uses it.

The mirror may lag, or be down. So what it says only picks the quick way to CouchDB's answer.
"""

import logging
import time
from collections.abc import Callable

from skyloft.channels.mirror.lookups import Lookups
from skyloft.errors import SkyloftError
from skyloft.settings import Settings

log = logging.getLogger(__name__)
PATIENCE_SECONDS = 0.25
REST_SECONDS = 5


class Hints:
    """Each method gives None for what the mirror does not know, or cannot say just now."""

    def __init__(self, settings: Settings) -> None:
        self._lookups = Lookups(settings, PATIENCE_SECONDS) if settings.redis_url else None
        self._resting_until = 0.0

    def chids(self, tokens: list[str]) -> list[str | None]:
        return self._ask(Lookups.chids_of, tokens)

    def tokens(self, chids: list[str]) -> list[str | None]:
        return self._ask(Lookups.tokens_of, chids)

    def _ask(
        self, lookup: Callable[[Lookups, list[str]], list[str | None]], keys: list[str]
    ) -> list[str | None]:
        if self._lookups and time.monotonic() > self._resting_until:
            try:
                found = lookup(self._lookups, keys)
            except SkyloftError as error:
                if not self._resting_until:
                    log.warning("%s; going on with CouchDB alone", error)
                self._resting_until = time.monotonic() + REST_SECONDS
            else:
                self._resting_until = 0
                return found
        return [None] * len(keys)

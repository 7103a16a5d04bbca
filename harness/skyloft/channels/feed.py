"""Notifications as they are stored, by whichever program and on whichever machine."""

import time

from skyloft.channels.records import Channel
from skyloft.couch import Database, Follower

_LONGEST_WAIT = 5
_BUSY_CHANGES = 4
_BUSY_SECONDS = 0.05


def pause_if_busy(changes: int) -> None:
    """For after reading the feed. A read costs CouchDB as much as dozens of changes in it do."""
    if changes > _BUSY_CHANGES:
        time.sleep(_BUSY_SECONDS)


class Notifications:
    """Starts from the moment that it is made."""

    def __init__(self, database: Database) -> None:
        self._feed = Follower(database, include_docs=True)
        self._feed.skip_to_now()

    def read(self, wait: float = _LONGEST_WAIT) -> list[Channel]:
        """Those stored since the last call. It may give none before `wait` seconds are over."""
        since = self._feed.since
        try:
            return [
                Channel.of(doc)
                for page in self._feed.pages(min(wait, _LONGEST_WAIT))
                for row in page.rows
                if (doc := row.get("doc") or {}).get("type") == "ack" and "_deleted" not in doc
            ]
        except Exception:
            self._feed.since = since  # The pages before the one that failed reached nobody.
            raise

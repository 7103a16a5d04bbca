"""Following the channel store's changes feed into Redis."""

import secrets
from contextlib import suppress

from skyloft.channels.mirror.connection import redis_errors
from skyloft.channels.mirror.keys import PAGE, Checkpoint, Mirror
from skyloft.channels.mirror.layout import facts
from skyloft.couch import Database, Follower
from skyloft.errors import Conflict
from skyloft.settings import Settings

# A sequence from a database that was since re-created rewinds with no error. This tells them apart.
MARKER = "_local/skyloft-sync"


class Sync:
    """Any number may run at once: each page is committed only by whichever gets there first."""

    def __init__(self, settings: Settings) -> None:
        self.database = Database(settings.couch(patience=10), settings.channels_db)
        self.mirror = Mirror(settings)

    def catch_up(self, wait: float = 0) -> int:
        """Apply every change so far and return their number. With none, `wait` seconds for one."""
        applied = 0
        with redis_errors():
            while True:
                checkpoint = self._checkpoint()
                feed = Follower(self.database, checkpoint.since, PAGE, include_docs=True)
                for page in feed.pages(wait):
                    changes = [(row["id"], facts(row.get("doc"))) for row in page.rows]
                    reached = checkpoint._replace(since=page.end)
                    if not self.mirror.apply(changes, checkpoint, reached):
                        break
                    applied += len(changes)
                    checkpoint = reached
                else:
                    return applied

    def lag(self) -> int:
        """How many changes Redis has still to get."""
        with redis_errors():
            checkpoint = self.mirror.checkpoint()
        since = checkpoint.since if checkpoint.marker == self._marker() else "0"
        return Follower(self.database, since or "0").lag()

    def _checkpoint(self) -> Checkpoint:
        """Where to go on from. A mirror of some earlier database is emptied first."""
        while (checkpoint := self.mirror.checkpoint()).marker != (marker := self._marker()):
            if self.mirror.forget(self.mirror.document_ids(), checkpoint):
                self.mirror.apply([], checkpoint, Checkpoint(marker, "0"))
        return checkpoint

    def _marker(self) -> str:
        while not (doc := self.database.get(MARKER)):
            with suppress(Conflict):
                self.database.put({"_id": MARKER, "marker": secrets.token_hex(8)})
        return str(doc["marker"])

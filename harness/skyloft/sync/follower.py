"""Following the channel store's changes feed into Redis."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from skyloft.couch import Database, Json
from skyloft.errors import Conflict
from skyloft.settings import Settings
from skyloft.sync.connection import redis_errors
from skyloft.sync.layout import facts
from skyloft.sync.mirror import PAGE, Checkpoint, Mirror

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
        with redis_errors(), ThreadPoolExecutor(1) as reader:
            while True:
                checkpoint = self._checkpoint()
                page = self._read(checkpoint.since, wait)
                while True:
                    # While Redis applies one page, CouchDB sends the next.
                    more = len(page["results"]) >= PAGE or page["pending"]
                    ahead = reader.submit(self._read, page["last_seq"], 0) if more else None
                    changes = [(row["id"], facts(row.get("doc"))) for row in page["results"]]
                    reached = checkpoint._replace(since=page["last_seq"])
                    if not self.mirror.apply(changes, checkpoint, reached):
                        break
                    applied += len(changes)
                    if not ahead:
                        return applied
                    checkpoint, page = reached, ahead.result()

    def lag(self) -> int:
        """How many changes Redis has still to get."""
        with redis_errors():
            checkpoint = self.mirror.checkpoint()
        since = checkpoint.since if checkpoint.marker == self._marker() else "0"
        page = self.database.changes(since or "0", limit=1)
        return int(page["pending"] or 0) + len(page["results"])

    def _read(self, since: str, wait: float) -> Json:
        return self.database.changes(since, wait, PAGE, include_docs=True)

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

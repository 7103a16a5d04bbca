"""The alerts database: who wants to be told, and which events have been raised.

Anyone who may read a CouchDB database may read all of it, so the addresses have one of their own.
"""

import time
from datetime import datetime

from skyloft.alerts.events import Event
from skyloft.couch import Database, Follower, Json
from skyloft.policy import fold
from skyloft.settings import Settings
from skyloft.times import to_milliseconds

_WORDS = ("title", "text", "page")


class Ledger:
    """A copy in memory, as of the last `refresh`."""

    def __init__(self, settings: Settings) -> None:
        self.database = Database(settings.couch(), settings.alerts_db)
        self._feed = Follower(self.database, include_docs=True)
        self._docs: dict[str, Json] = {}

    def refresh(self, wait: float = 0) -> bool:
        """Say whether anything has changed, waiting up to `wait` seconds for something to."""
        changed = False
        for page in self._feed.pages(wait):
            for row in page.rows:
                self._docs[row["id"]], changed = row.get("doc") or {}, True
        return changed

    def subscriptions(self, payload: str | None = None) -> list[Json]:
        """All of them, the oldest first, or those that cover one payload."""
        return [
            doc
            for doc in sorted(self._of_type("alert"), key=lambda doc: doc["added"])
            if payload is None or doc["payload"] is None or fold(doc["payload"]) == fold(payload)
        ]

    def knows(self, event: Event, silence: float) -> bool:
        return any(event.is_told_by(doc, silence) for doc in self._of_type("event"))

    def is_past(self, event: Event, now: datetime) -> bool:
        """Whether something that came after it is on record."""
        return any(event.is_overtaken_by(doc, now) for doc in self._of_type("event"))

    def record(self, event: Event, words: Json | None) -> None:
        """With no `words`, it is for nobody: it is history, or came before anyone had asked."""
        facts = {"payload": event.flight.payload, "kind": event.kind}
        doc = {"_id": event.id, "type": "event", "time": to_milliseconds(event.time), **facts}
        self.save(doc | (words or {}) | {"raised": words is None, "recorded": time.time() * 1000})

    def worded(self) -> list[Json]:
        """The events whose text is kept."""
        return [doc for doc in self._of_type("event") if "title" in doc]

    def erase_words(self, doc: Json) -> None:
        """The rest stays, so that the event is still known to have been told."""
        self.save({key: doc[key] for key in doc if key not in _WORDS} | {"raised": True})

    def unraised(self) -> list[Json]:
        """Events that have yet to be put on their subscribers' channels, the earliest first."""
        waiting = (doc for doc in self._of_type("event") if not doc["raised"])
        return sorted(waiting, key=lambda doc: doc["time"])

    def save(self, doc: Json) -> None:
        """A conflict is no fault: it is this same write, sent again, or the document has gone."""
        self.database.save([doc])
        self.refresh()

    def _of_type(self, type: str) -> list[Json]:
        return [doc for doc in self._docs.values() if doc.get("type") == type]

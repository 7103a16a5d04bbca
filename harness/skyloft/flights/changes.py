"""What a page of the changes feed means for payloads."""

from typing import NamedTuple

import orjson

from skyloft.archive import configurations
from skyloft.archive.calls import lists
from skyloft.couch import Database, Json
from skyloft.policy import NOTE_PREFIX


class Changes(NamedTuple):
    #: The rows of the readings view, for the sentences that changed.
    rows: list[Json]
    #: The other documents, and the payloads that the notes among them are about.
    documents: list[Json]
    noted: set[str]
    deletions: bool
    #: Whether something changed that can alter any payload's sentences, or its flights' names.
    sweeping: bool


def read(database: Database, feed: list[Json]) -> Changes:
    """`feed` has its documents. The design document decodes them, so no index is waited for."""
    gone = [row["id"] for row in feed if row.get("deleted") or not row.get("doc")]
    docs = [row["doc"] for row in feed if row.get("doc") and not row.get("deleted")]
    sentences = (orjson.dumps(doc) for doc in docs if doc.get("type") == "payload_telemetry")
    calls = (database.call("archive", "read", b'{"docs":%b}' % some) for some in lists(sentences))
    others = [doc for doc in docs if doc.get("type") != "payload_telemetry"]
    return Changes(
        rows=[row for reply in calls for row in reply["rows"] if row],
        documents=[doc for doc in others if not doc["_id"].startswith("_design/")],
        noted={doc["payload"] for doc in others if doc.get("type") == "note" and "payload" in doc},
        deletions=any(not id.startswith("_design/") for id in gone),
        sweeping=any(id.startswith(NOTE_PREFIX) for id in gone)
        or any(
            doc["_id"] == "_design/archive" or doc.get("type") in configurations.TYPES
            for doc in others
        ),
    )

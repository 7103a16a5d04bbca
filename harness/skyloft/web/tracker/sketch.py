"""A long flight's outline, drawn from one sentence in 64 while the whole of it is being read."""

from skyloft.archive.notes import Notes
from skyloft.archive.queries import READINGS, latest, stretch
from skyloft.couch import Database, Json
from skyloft.flights.annotations import Annotations
from skyloft.flights.history import History
from skyloft.flights.live import Live

# Fewer sentences than this are read about as quickly as a sketch is made.
LONG = 3_000
_SAMPLE = "archive/track_sample"
_AT_EACH_END = 20


def is_due(database: Database, live: Live, payload: str) -> bool:
    if live.is_read(payload):
        return False
    counts = database.page(READINGS, **stretch(payload))
    return bool(counts and counts[0]["value"] > LONG)


def sketch(database: Database, payload: str) -> History:
    """The sample, both ends, and every sentence near the sample's highest."""
    sample = [_as_reading(row) for row in database.rows(_SAMPLE, **stretch(payload))]
    times = [row["key"][1] for row in sample]
    ranges = [
        stretch(payload) | {"limit": _AT_EACH_END},
        latest(stretch(payload), _AT_EACH_END),
    ]
    if sample:
        top = max(range(len(sample)), key=lambda n: sample[n]["value"][2] or 0)
        ranges.append(stretch(payload, times[max(top - 1, 0)], times[min(top + 1, len(times) - 1)]))
    pages = database.pages(READINGS, [query | {"reduce": False} for query in ranges])
    rows = {row["id"]: row for page in [sample, *pages] for row in page}
    in_order = sorted(rows.values(), key=lambda row: row["key"])
    return History.of(payload, Annotations.of(Notes.load(database), payload, []), in_order)


def _as_reading(row: Json) -> Json:
    return row | {"value": [*row["value"][:4], None, {}, row["id"]]}

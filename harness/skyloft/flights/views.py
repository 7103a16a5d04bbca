"""Reading the archive's views."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

from skyloft.archive.notes import Notes
from skyloft.archive.queries import EVER, READINGS, counts, latest, stretch
from skyloft.archive.store import Store
from skyloft.couch import Database, Json
from skyloft.flights.annotations import Annotations

if TYPE_CHECKING:
    from skyloft.flights.history import History

_NAMES_AT_ONCE = 500


def history(store: Store, payload: str, since: int = -EVER, until: int = EVER) -> "History":
    rows = store.database.rows(READINGS, **stretch(payload, since, until), reduce=False)
    return _history(store, payload, Notes.load(store.database), rows)


def histories(store: Store, notes: Notes, first: str, last: str) -> Iterator["History"]:
    """Those of all the payloads from one name to another."""
    rows = store.database.rows(READINGS, startkey=[first], endkey=[last, EVER], reduce=False)
    for payload, own in itertools.groupby(rows, lambda row: row["key"][0]):
        yield _history(store, payload, notes, own)


def _history(store: Store, payload: str, notes: Notes, rows: Iterator[Json]) -> "History":
    # It brings numpy, which a list that is made from saved summaries does without.
    from skyloft.flights.history import History

    imported = store.configurations.flight_names(payload)
    return History.of(payload, Annotations.of(notes, payload, imported), rows)


def last_heard(database: Database) -> dict[str, int]:
    """The time of each payload's latest sentence, even if it is hidden or wrong."""
    return {row["key"][0]: row["key"][1] for row in last_rows(database, READINGS) if row["key"][0]}


def last_rows(database: Database, view: str, **params: bool) -> Iterator[Json]:
    """For each name that starts a key in this view, its last row."""
    names = iter(counts(database, view))
    while page := list(itertools.islice(names, _NAMES_AT_ONCE)):
        ranges = [latest(stretch(name)) | params for name in page]
        yield from itertools.chain.from_iterable(database.pages(view, ranges))

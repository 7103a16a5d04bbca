"""Hiding a stretch of a payload's sentences, and showing it again."""

from collections.abc import Iterable
from datetime import UTC, datetime

from skyloft.archive import notes
from skyloft.archive.notes import Notes
from skyloft.archive.queries import EVER, READINGS, latest, stretch
from skyloft.couch import Database
from skyloft.errors import SkyloftError
from skyloft.flights.transmissions import from_row, merge
from skyloft.times import aware, to_milliseconds


def hide(
    database: Database,
    payload: str,
    since: datetime | None,
    until: datetime | None,
    reason: str | None,
) -> int:
    newest = (row["key"][1] for row in database.page(READINGS, **latest(stretch(payload))))
    first = _milliseconds(since, -EVER)
    last = _milliseconds(until, max([*newest, to_milliseconds(datetime.now(UTC))]))
    notes.write(database, "hide", payload, since=first, until=last, reason=reason)
    return _count(database, payload, [(first, last)])


def unhide(database: Database, payload: str, since: datetime | None, until: datetime | None) -> int:
    first, last = _milliseconds(since, -EVER), _milliseconds(until, EVER)
    hidden = [(max(a, first), min(b, last)) for a, b in Notes.load(database).hidden(payload)]
    if not (hidden := [(a, b) for a, b in hidden if a <= b]):
        raise SkyloftError(f"nothing of {payload!r} is hidden{' then' if since or until else ''}")
    notes.write(database, "unhide", payload, since=first, until=last)
    return _count(database, payload, hidden)


def _milliseconds(moment: datetime | None, default: int) -> int:
    return to_milliseconds(aware(moment)) if moment else default


def _count(database: Database, payload: str, ranges: Iterable[tuple[int, int]]) -> int:
    """Transmissions, as everywhere else: several documents may hold one."""
    found = (database.rows(READINGS, **stretch(payload, *each), reduce=False) for each in ranges)
    return sum(len(merge(map(from_row, rows))) for rows in found)

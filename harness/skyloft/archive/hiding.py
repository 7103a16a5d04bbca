"""Hiding a stretch of a payload's sentences, and showing it again."""

from collections.abc import Iterable
from datetime import UTC, datetime

from skyloft.archive import notes
from skyloft.archive.notes import EVER, Notes
from skyloft.couch import Database, Json
from skyloft.errors import SkyloftError


def stretch(payload: str, since: int = -EVER, until: int = EVER) -> Json:
    """The query for a payload's rows in the readings view. Both ends are included."""
    return {"startkey": [payload, since], "endkey": [payload, until, EVER]}


def hide(
    database: Database,
    payload: str,
    since: datetime | None,
    until: datetime | None,
    reason: str | None,
) -> int:
    newest = {"startkey": [payload, EVER], "endkey": [payload], "descending": True, "limit": 1}
    if not (rows := database.page("archive/readings", **newest, reduce=False)):
        raise SkyloftError(f"no payload {payload!r} has been heard; see `skyloft payloads`")
    first = _milliseconds(since, -EVER)
    last = _milliseconds(until, max(rows[0]["key"][1], _milliseconds(datetime.now(UTC), 0)))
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
    if moment is None:
        return default
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)


def _count(database: Database, payload: str, ranges: Iterable[tuple[int, int]]) -> int:
    counts = database.pages("archive/readings", [stretch(payload, *each) for each in ranges])
    return sum(row["value"] for rows in counts for row in rows)

"""Who listened. The spellings of a callsign are one listener, shown in one of those spellings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from skyloft.archive.queries import POSITIONS, counts, latest, stretch
from skyloft.couch import Database, Json
from skyloft.flights import views
from skyloft.flights.records import Listener
from skyloft.flights.summary import Summary
from skyloft.policy import fold
from skyloft.times import to_datetime

# How many of a car's last positions are searched for one with a fix.
_RECENT = 100


class _Sign(NamedTuple):
    """Something that shows a listener to have been there."""

    spelling: str
    time: int
    receptions: int = 0


def everyone(database: Database, summaries: Iterable[Summary]) -> Iterator[Listener]:
    signs: dict[str, list[_Sign]] = defaultdict(list)
    for summary in summaries:
        for callsign, (count, time) in summary.heard.items():
            signs[fold(callsign)].append(_Sign(callsign, time, count))

    def last(view: str, **params: bool) -> dict[str, Json]:
        rows = sorted(views.last_rows(database, view, **params), key=lambda row: row["key"][1])
        for row in rows:
            signs[fold(row["key"][0])].append(_Sign(*row["key"]))
        return {fold(row["key"][0]): row for row in rows}

    positions = last(POSITIONS)
    described = last("archive/listener_info", include_docs=True)
    for key, own in sorted(signs.items()):
        latitude, longitude, chase = positions.get(key, {}).get("value", (None, None, False))
        data = (described.get(key, {}).get("doc") or {}).get("data")
        yield Listener(
            min(sign.spelling for sign in own),
            sum(sign.receptions for sign in own),
            to_datetime(max(sign.time for sign in own)),
            latitude,
            longitude,
            chase,
            {name: value for name, value in data.items() if name != "callsign"} if data else None,
        )


def has_fix(position: Json) -> bool:
    """For a row of the positions view. A GPS with no fix reports 0, 0."""
    return any(position["value"][:2])


def chase_cars(database: Database, since: int, until: int) -> list[Json]:
    """Each by its latest position between two times, whenever that arrived."""
    ranges = [latest(stretch(name, since, until), _RECENT) for name in counts(database, POSITIONS)]
    rows = [row for page in database.pages(POSITIONS, ranges) for row in page if has_fix(row)]
    last = {fold(row["key"][0]): row for row in sorted(rows, key=lambda row: row["key"][1])}
    facts = ("callsign", "time", "latitude", "longitude", "chase")
    places = (dict(zip(facts, row["key"] + row["value"], strict=True)) for row in last.values())
    return [place for place in places if place["chase"]]

"""Who listened. The spellings of a callsign are one listener, shown in one of those spellings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from skyloft.couch import Database, Json
from skyloft.flights import views
from skyloft.flights.records import Listener, to_datetime
from skyloft.flights.summary import Summary
from skyloft.policy import fold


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

    def latest(view: str, **params: bool) -> dict[str, Json]:
        rows = sorted(views.last_rows(database, view, **params), key=lambda row: row["key"][1])
        for row in rows:
            signs[fold(row["key"][0])].append(_Sign(*row["key"]))
        return {fold(row["key"][0]): row for row in rows}

    positions = latest("archive/listener_positions")
    described = latest("archive/listener_info", include_docs=True)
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

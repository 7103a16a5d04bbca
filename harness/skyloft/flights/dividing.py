"""Telling a payload's flights apart."""

from collections.abc import Iterator
from datetime import timedelta

from skyloft.couch import Database, Json
from skyloft.flights.queries import NEVER, to_datetime
from skyloft.flights.records import Flight

# A flight ends at a pause after which the payload is back near the ground. One that is still up
# may only have slept through the night on flat solar cells, so it is given much longer.
PAUSE = timedelta(hours=2)
LONG_PAUSE = timedelta(hours=20)
NEAR_GROUND_METRES = 3_000


def starts_flight(pause: timedelta, altitude: float | None) -> bool:
    """Whether a point at this altitude, after this pause, is the first of a new flight."""
    return pause > (PAUSE if (altitude or 0) < NEAR_GROUND_METRES else LONG_PAUSE)


def flights(database: Database, payload: str) -> Iterator[Flight]:
    """Walks the track in strides of `PAUSE`, so the number of points does not matter."""
    stride = PAUSE // timedelta(milliseconds=1)
    start = end = None
    time = -NEVER
    while True:
        edge = [payload, time, NEVER]
        one: Json = {"startkey": edge, "reduce": False, "limit": 1}
        before, after = database.pages(
            "archive/track",
            [one | {"endkey": [payload], "descending": True}, one | {"endkey": [payload, NEVER]}],
        )
        if before:
            end = to_datetime(before[0]["key"][1])
        following = to_datetime(after[0]["key"][1]) if after else None
        if (
            start
            and end
            and (not following or starts_flight(following - end, after[0]["value"][2]))
        ):
            yield Flight(start, end)
            start = None
        if not following:
            return
        start = start or following
        time = after[0]["key"][1] + stride

"""The archive cut down to what a page can draw. Times are Unix milliseconds."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from datetime import timedelta
from typing import Any

from skyloft.archive.records import sentence_text
from skyloft.couch import Json
from skyloft.flights import queries
from skyloft.flights.archive import Archive
from skyloft.flights.exports.track import Track

# A track is drawn as at most this many runs of points, each by its first, lowest and highest.
RUNS = 1_200
# Above this many sentences, a sketch from the sample view is worth sending first.
SKETCH_ABOVE = 20_000
RECENT = 25
_TAIL = 8
_AROUND = timedelta(hours=6)

Row = list[Any]


def payloads(archive: Archive) -> list[Json]:
    """Each payload with its last few points, from which the page works out the ascent rate."""
    return [
        {"name": rows[0]["key"][0], "tail": [_point(row) for row in reversed(rows)]}
        for _, rows in queries.latest(archive.database, "archive/track", limit=_TAIL)
    ]


def flights(archive: Archive, payload: str) -> list[Json]:
    return [
        {
            "start": round(flight.start.timestamp() * 1000),
            "end": round(flight.end.timestamp() * 1000),
        }
        for flight in archive.flights(payload)
    ]


def overview(track: Track, sketch: bool) -> Json:
    """`points` are [time, latitude, longitude, altitude]. A sketch has no `receptions`."""
    count = _count(track)
    if sketch and count > SKETCH_ABOVE:
        return {"count": count, "points": _sketch(track), "receptions": None}
    receptions: Counter[str] = Counter()

    def points() -> Iterator[Row]:
        for row in _rows(track, "track"):
            receptions.update(row["value"][3])
            yield _point(row)

    thinned = _thin(points(), count, _altitude)
    return {"count": count, "points": thinned, "receptions": list(receptions.items())}


def recent(track: Track) -> Json:
    """The last sentences, and the numeric fields that a spread of the flight's sentences have."""
    rows = _edge(track, last=True, limit=RECENT, include_docs=True)
    spread = track.archive.database.page(
        "archive/track_sample", **_range(track), limit=200, include_docs=True
    )
    found = [r for r in rows + spread + _edge(track, limit=5, include_docs=True) if r.get("doc")]
    return {
        "sentences": [sentence(row["doc"], _point(row)) for row in rows if row.get("doc")],
        "fields": sorted({name for row in found for name in numbers(row["doc"]["data"])}),
    }


def field(track: Track, name: str) -> list[Row]:
    """[time, value] for one numeric field. Of a very long flight, only the sample is read."""
    count = _count(track)
    view, count = ("track_sample", count // 64) if count > 5 * SKETCH_ABOVE else ("track", count)
    values = (
        [row["key"][1], value]
        for row in _rows(track, view, include_docs=True)
        if row["doc"] and (value := numbers(row["doc"]["data"]).get(name)) is not None
    )
    return _thin(values, count, lambda pair: pair[1])


def listeners(track: Track) -> list[Json]:
    """Every listener, as things stood around the flight, and whether it was about then."""
    database = track.archive.database
    known = {listener.callsign: listener for listener in queries.listeners(database)}
    until = track.end and track.end + _AROUND
    if until and any(listener.last_seen > until for listener in known.values()):
        known |= {listener.callsign: listener for listener in queries.listeners(database, until)}
    return [
        asdict(listener)
        | {
            "about": not (track.start and until)
            or track.start - _AROUND <= listener.last_seen <= until
        }
        for listener in known.values()
    ]


def sentence(doc: Json, point: Row) -> Json:
    return {
        "id": doc["_id"],
        "point": point,
        "text": sentence_text(doc["data"]),
        "receivers": list(doc["receivers"]),
        "fields": numbers(doc["data"]),
    }


def numbers(data: Json, prefix: str = "") -> dict[str, float]:
    """Parsed data's numeric fields, nested ones under dotted names."""
    found: dict[str, float] = {}
    for name, value in data.items():
        if name.startswith("_") or prefix + name in {"time", "latitude", "longitude", "altitude"}:
            continue
        if isinstance(value, dict):
            found |= numbers(value, f"{prefix}{name}.")
        elif type(value) in {int, float}:
            found[prefix + name] = value
    return found


def _point(row: Json) -> Row:
    return [row["key"][1], *row["value"][:3]]


def _altitude(point: Row) -> float:
    return point[3] or 0


def _count(track: Track) -> int:
    return track.archive.count(track.payload, track.start, track.end)


def _range(track: Track) -> Json:
    return queries.track_range(track.payload, track.start, track.end)


def _rows(track: Track, view: str, **params: Any) -> Iterator[Json]:
    return track.archive.database.rows(f"archive/{view}", **_range(track) | params)


def _edge(track: Track, *, last: bool = False, **params: Any) -> list[Json]:
    query = _range(track)
    if last:
        query |= {"startkey": query["endkey"], "endkey": query["startkey"], "descending": True}
    return track.archive.database.page("archive/track", **query, **params)


def _thin(points: Iterator[Row], count: int, height: Callable[[Row], float]) -> list[Row]:
    kept: list[Row] = []
    last: list[Row] = []
    while run := list(itertools.islice(points, count // RUNS + 1)):
        kept += [run[0], min(run, key=height), max(run, key=height)]
        last = run[-1:]
    return _in_order(kept + last)


def _in_order(points: Iterable[Row]) -> list[Row]:
    return sorted({tuple(point): point for point in points}.values(), key=lambda point: point[0])


def _sketch(track: Track) -> list[Row]:
    """The sample, both ends, and the peak: every point near the highest sample is looked at."""
    ends = _edge(track, limit=1) + _edge(track, last=True, limit=1)
    points = _in_order(map(_point, [*ends, *_rows(track, "track_sample")]))
    top = points.index(max(points, key=_altitude))
    first, last = points[max(top - 3, 0)][0], points[min(top + 3, len(points) - 1)][0]
    near = replace(track, start=queries.to_datetime(first), end=queries.to_datetime(last))
    peak = max(map(_point, _rows(near, "track")), key=_altitude)
    return _thin(iter(_in_order([*points, peak])), len(points) // 3, _altitude)

"""JSON: a list with an object for each point."""

from collections.abc import Iterator

import orjson

from skyloft.flights.exports.track import Track
from skyloft.times import rfc3339


def write(track: Track) -> Iterator[str]:
    yield "["
    for index, point in enumerate(track.points()):
        record = {
            "time": rfc3339(point.time),
            "latitude": point.latitude,
            "longitude": point.longitude,
            "altitude": point.altitude,
            "receivers": point.receivers,
        }
        if track.all:
            record["left_out"] = point.left_out
        yield f"{',' if index else ''}\n{orjson.dumps(record).decode()}"
    yield "\n]\n"

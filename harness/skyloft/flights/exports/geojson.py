"""GeoJSON (RFC 7946): a line for each flight, with its points' times in `coordTimes`."""

from collections.abc import Iterator

import orjson

from skyloft.flights.exports.track import Track, rfc3339
from skyloft.flights.records import Point

# A line's times follow its coordinates and so are held in memory; a longer one is continued.
LINE_POINTS = 100_000


def write(track: Track) -> Iterator[str]:
    yield '{"type":"FeatureCollection","features":['
    separator = "\n"
    for number, flight in enumerate(track.flights(), 1):
        for coordinates, times in _lines(flight):
            geometry: dict[str, object] = {"type": "LineString", "coordinates": coordinates}
            if len(coordinates) == 1:
                geometry = {"type": "Point", "coordinates": coordinates[0]}
            properties = {"payload": track.payload, "flight": number, "coordTimes": times}
            feature = {"type": "Feature", "geometry": geometry, "properties": properties}
            yield separator + orjson.dumps(feature).decode()
            separator = ",\n"
    yield "\n]}\n"


def _lines(flight: Iterator[Point]) -> Iterator[tuple[list[tuple[float, ...]], list[str]]]:
    """A flight's coordinates and times, cut at the 180th meridian as the standard asks."""
    coordinates: list[tuple[float, ...]] = []
    times: list[str] = []
    for point in flight:
        if coordinates and (
            abs(point.longitude - coordinates[-1][0]) > 180 or len(coordinates) == LINE_POINTS
        ):
            yield coordinates, times
            coordinates, times = [], []
        height = () if point.altitude is None else (point.altitude,)
        coordinates.append((point.longitude, point.latitude, *height))
        times.append(rfc3339(point.time))
    yield coordinates, times

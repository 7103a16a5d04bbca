"""GeoJSON (RFC 7946): a line for each flight, with its points' times in `coordTimes`."""

import math
from collections.abc import Iterator
from dataclasses import replace

import orjson

from skyloft.flights.exports.track import Track
from skyloft.flights.records import Point
from skyloft.times import rfc3339


def write(track: Track) -> Iterator[str]:
    yield '{"type":"FeatureCollection","features":['
    separator = "\n"
    for number, flight in enumerate(track.flights, 1):
        about = {
            "payload": track.payload,
            "flight": number,
            "address": flight.address,
            "name": flight.name,
        }
        for line in _lines(track.points(flight)):
            coordinates = [_coordinates(point) for point in line]
            geometry: dict[str, object] = {"type": "LineString", "coordinates": coordinates}
            if len(coordinates) == 1:
                geometry = {"type": "Point", "coordinates": coordinates[0]}
            properties = about | {"coordTimes": [rfc3339(point.time) for point in line]}
            feature = {"type": "Feature", "geometry": geometry, "properties": properties}
            yield separator + orjson.dumps(feature).decode()
            separator = ",\n"
    yield "\n]}\n"


def _coordinates(point: Point) -> tuple[float, ...]:
    place = (point.longitude, point.latitude)
    return place if point.altitude is None else (*place, point.altitude)


def _lines(points: Iterator[Point]) -> Iterator[list[Point]]:
    """Cut at the 180th meridian, as the standard asks. Both sides reach it, so there is no gap."""
    line: list[Point] = []
    for point in points:
        if line and abs(point.longitude - line[-1].longitude) > 180:
            crossing = _crossing(line[-1], point)
            yield [*line, crossing]
            line = [replace(crossing, longitude=-crossing.longitude)]
        line.append(point)
    if line:
        yield line


def _crossing(a: Point, b: Point) -> Point:
    before, after = 180 - abs(a.longitude), 180 - abs(b.longitude)
    share = before / (before + after or 1)
    altitude = None
    if a.altitude is not None and b.altitude is not None:
        altitude = round(a.altitude + share * (b.altitude - a.altitude), 1)
    latitude = round(a.latitude + share * (b.latitude - a.latitude), 7)
    return Point(
        a.time + share * (b.time - a.time), latitude, math.copysign(180, a.longitude), altitude, []
    )

"""GPX 1.1: a waypoint for each event, and a track for each flight."""

from collections.abc import Iterator

from skyloft.flights.exports.track import Track, decimal, xml_text
from skyloft.flights.records import Place, Point
from skyloft.times import rfc3339


def write(track: Track) -> Iterator[str]:
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<gpx version="1.1" creator="skyloft" xmlns="http://www.topografix.com/GPX/1/1">\n'
    )
    for flight in track.flights:
        for name, at in track.events(flight):
            yield _element("wpt", at, f"<name>{name}</name>")
    for flight in track.flights:
        if points := [_element("trkpt", point) for point in track.points(flight)]:
            yield f"<trk><name>{xml_text(flight.name or track.payload)}</name><trkseg>\n"
            yield from points
            yield "</trkseg></trk>\n"
    yield "</gpx>\n"


def _element(tag: str, place: Point | Place, more: str = "") -> str:
    height = "" if place.altitude is None else f"<ele>{decimal(place.altitude)}</ele>"
    # GPX allows -180 but not 180.
    longitude = -180 if place.longitude == 180 else place.longitude
    return (
        f'<{tag} lat="{decimal(place.latitude)}" lon="{decimal(longitude)}">'
        f"{height}<time>{rfc3339(place.time)}</time>{more}</{tag}>\n"
    )

"""KML: a line for each flight, drawn at its true altitude."""

import itertools
from collections.abc import Iterator

from skyloft.flights.exports.track import Track, decimal, rfc3339, xml_text
from skyloft.flights.records import Point


def write(track: Track) -> Iterator[str]:
    name = xml_text(track.payload)
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document><name>{name}</name>\n'
        '<Style id="track"><LineStyle><color>ff1e5ae6</color><width>3</width></LineStyle>'
        "<PolyStyle><color>401e5ae6</color></PolyStyle></Style>\n"
    )
    for flight in track.flights():
        first = list(itertools.islice(flight, 2))
        shape = "LineString" if len(first) == 2 else "Point"
        yield (
            f"<Placemark><name>{name} {rfc3339(first[0].time)}</name><styleUrl>#track</styleUrl>"
            f"<{shape}><extrude>1</extrude><altitudeMode>absolute</altitudeMode><coordinates>\n"
        )
        yield from map(_coordinates, itertools.chain(first, flight))
        yield f"</coordinates></{shape}></Placemark>\n"
    yield "</Document></kml>\n"


def _coordinates(point: Point) -> str:
    height = "" if point.altitude is None else f",{decimal(point.altitude)}"
    return f"{decimal(point.longitude)},{decimal(point.latitude)}{height}\n"

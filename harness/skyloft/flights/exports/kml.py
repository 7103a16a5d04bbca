"""KML: a line for each flight, drawn at its true altitude, and a pin for each event."""

from collections.abc import Iterator, Sequence

from skyloft.flights.exports.track import Track, decimal, xml_text
from skyloft.flights.records import Place, Point
from skyloft.times import rfc3339


def write(track: Track) -> Iterator[str]:
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<kml xmlns="http://www.opengis.net/kml/2.2">'
        f"<Document><name>{xml_text(track.payload)}</name>\n"
        '<Style id="track"><LineStyle><color>ff1e5ae6</color><width>3</width></LineStyle>'
        "<PolyStyle><color>401e5ae6</color></PolyStyle></Style>\n"
    )
    for flight in track.flights:
        if points := list(track.points(flight)):
            name = flight.name or f"{track.payload} {rfc3339(points[0].time)}"
            yield from _placemark(name, "<styleUrl>#track</styleUrl>", points)
        for name, at in track.events(flight):
            height = "" if at.altitude is None else f", {at.altitude:,.0f} m"
            yield from _placemark(
                name, f"<description>{rfc3339(at.time)}{height}</description>", [at]
            )
    yield "</Document></kml>\n"


def _placemark(name: str, more: str, places: Sequence[Point | Place]) -> Iterator[str]:
    shape = "LineString" if len(places) > 1 else "Point"
    yield (
        f"<Placemark><name>{xml_text(name)}</name>{more}"
        f"<{shape}><extrude>1</extrude><altitudeMode>absolute</altitudeMode><coordinates>\n"
    )
    for place in places:
        height = "" if place.altitude is None else f",{decimal(place.altitude)}"
        yield f"{decimal(place.longitude)},{decimal(place.latitude)}{height}\n"
    yield f"</coordinates></{shape}></Placemark>\n"

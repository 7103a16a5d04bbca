"""GPX 1.1: a track for each flight."""

from collections.abc import Iterator

from skyloft.flights.exports.track import Track, decimal, rfc3339, xml_text


def write(track: Track) -> Iterator[str]:
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<gpx version="1.1" creator="skyloft" xmlns="http://www.topografix.com/GPX/1/1">\n'
    )
    for flight in track.flights():
        yield f"<trk><name>{xml_text(track.payload)}</name><trkseg>\n"
        for point in flight:
            height = "" if point.altitude is None else f"<ele>{decimal(point.altitude)}</ele>"
            # GPX allows -180 but not 180.
            longitude = -180 if point.longitude == 180 else point.longitude
            yield (
                f'<trkpt lat="{decimal(point.latitude)}" lon="{decimal(longitude)}">'
                f"{height}<time>{rfc3339(point.time)}</time></trkpt>\n"
            )
        yield "</trkseg></trk>\n"
    yield "</gpx>\n"

"""A track in the formats that other tools open. A new format is a module and a line here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from skyloft.exports import geojson, gpx, kml, records, spreadsheet, table
from skyloft.exports.track import Track


@dataclass(frozen=True)
class Format:
    write: Callable[[Track], Iterator[str]]
    media_type: str


FORMATS = {
    "table": Format(table.write, "text/plain"),
    "json": Format(records.write, "application/json"),
    "csv": Format(spreadsheet.write, "text/csv"),
    "geojson": Format(geojson.write, "application/geo+json"),
    "kml": Format(kml.write, "application/vnd.google-earth.kml+xml"),
    "gpx": Format(gpx.write, "application/gpx+xml"),
}


def export(track: Track, format: str) -> Iterator[bytes]:
    """The file, in pieces of about 64 KB."""
    pieces: list[str] = []
    size = 0
    for piece in FORMATS[format].write(track):
        pieces.append(piece)
        size += len(piece)
        if size > 65_536:
            yield "".join(pieces).encode()
            pieces, size = [], 0
    yield "".join(pieces).encode()

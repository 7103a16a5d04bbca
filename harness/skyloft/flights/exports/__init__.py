"""A track in the formats that other tools open.

A format is a line in `FORMATS` and a module with `write(track)`, which yields the file's text.
"""

import importlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from skyloft.flights.exports.track import Track


class Format(NamedTuple):
    module: str
    media_type: str


FORMATS = {
    "table": Format("table", "text/plain"),
    "json": Format("json_list", "application/json"),
    "csv": Format("spreadsheet", "text/csv"),
    "geojson": Format("geojson", "application/geo+json"),
    "kml": Format("kml", "application/vnd.google-earth.kml+xml"),
    "gpx": Format("gpx", "application/gpx+xml"),
}


def export(track: "Track", format: str) -> Iterator[bytes]:
    """The file, in pieces of about 64 KB."""
    pieces: list[str] = []
    size = 0
    for piece in importlib.import_module(f"{__name__}.{FORMATS[format].module}").write(track):
        pieces.append(piece)
        size += len(piece)
        if size > 65_536:
            yield "".join(pieces).encode()
            pieces, size = [], 0
    yield "".join(pieces).encode()

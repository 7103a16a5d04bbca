"""Files of map tiles: MBTiles and PMTiles, holding pictures or vectors."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pmtiles.reader
from pmtiles.tile import MagicNumberNotFound, SpecVersionUnsupported

from skyloft.errors import SkyloftError

VECTOR = "application/x-protobuf"
_MEDIA_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "webp": "image/webp",
    "avif": "image/avif",
    "pbf": VECTOR,
    "mvt": VECTOR,
    "application/json": "application/json",
}


@dataclass(frozen=True)
class TileFile:
    #: The tile at a zoom, column and row, counted from the north-west.
    read: Callable[[int, int, int], bytes | None]
    media_type: str
    zooms: tuple[int, int]
    #: West, south, east and north.
    bounds: list[float]
    #: HTML, as the file's maker wrote it.
    credit: str


def open_tiles(path: Path) -> TileFile:
    try:
        return (_pmtiles if path.suffix.lower() == ".pmtiles" else _mbtiles)(path)
    except (OSError, ValueError, LookupError, EOFError, sqlite3.Error) as error:
        cause = str(error)
    except (MagicNumberNotFound, SpecVersionUnsupported):
        cause = "it is not PMTiles version 3"
    raise SkyloftError(f"cannot read the tiles in {path} ({cause}); give a .mbtiles or .pmtiles")


def _media_type(format: str) -> str:
    if format.lower() not in _MEDIA_TYPES:
        raise ValueError(f"its tiles' format, {format}, is not one that the page can draw")
    return _MEDIA_TYPES[format.lower()]


def _mbtiles(path: Path) -> TileFile:
    def connect() -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1&mode=ro", uri=True))

    def read(zoom: int, x: int, y: int) -> bytes | None:
        query = "SELECT tile_data FROM tiles WHERE zoom_level=? AND tile_column=? AND tile_row=?"
        with connect() as database:
            row = database.execute(query, (zoom, x, 2**zoom - 1 - y)).fetchone()
        return row[0] if row else None

    with connect() as database:
        facts = dict(database.execute("SELECT name, value FROM metadata"))
        lowest, highest = (
            database.execute(f"SELECT {end}(zoom_level) FROM tiles").fetchone()[0]
            for end in ("min", "max")
        )
    if lowest is None:
        raise ValueError("it has none")
    media_type = _media_type(facts.get("format", "png"))
    bounds = [float(edge) for edge in facts.get("bounds", "-180,-90,180,90").split(",")]
    return TileFile(read, media_type, (lowest, highest), bounds, facts.get("attribution", ""))


def _pmtiles(path: Path) -> TileFile:
    with path.open("rb") as file:
        untyped: Any = pmtiles.reader
        reader = untyped.Reader(untyped.MmapSource(file))
    header = reader.header()
    if header["tile_compression"].name in {"BROTLI", "ZSTD"}:
        raise ValueError("its tiles are not packed with gzip")
    zooms = header["min_zoom"], header["max_zoom"]
    credit = reader.metadata().get("attribution", "")
    bounds = [header[f"{edge}_e7"] / 1e7 for edge in ("min_lon", "min_lat", "max_lon", "max_lat")]
    return TileFile(reader.get, _media_type(header["tile_type"].name), zooms, bounds, credit)

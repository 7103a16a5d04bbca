"""Streets from a file, and a gateway whose maps or libraries are missing."""

import gzip
import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect
from pmtiles.tile import Compression, TileType, zxy_to_tileid
from pmtiles.writer import write

import skyloft
from skyloft.errors import SkyloftError
from skyloft.web.tracker.tilefiles import open_tiles
from tests.support import received
from tests.tracker.support import PICTURE
from tests.web.running import gateway

# A vector tile whose layer "water" has one square that covers it all.
_SQUARE = bytes([9, 0, 0, 26, 128, 64, 0, 0, 128, 64, 255, 63, 0, 15])
_FEATURE = b"\x18\x03\x22" + bytes([len(_SQUARE)]) + _SQUARE
_LAYER = b"\x78\x02\x0a\x05water\x28\x80\x20\x12" + bytes([len(_FEATURE)]) + _FEATURE
WATER = b"\x1a" + bytes([len(_LAYER)]) + _LAYER


def mbtiles(path, tiles, **metadata):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE metadata (name, value)")
        database.execute("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)")
        database.executemany("INSERT INTO metadata VALUES (?, ?)", metadata.items())
        database.executemany("INSERT INTO tiles VALUES (?, ?, ?, ?)", tiles)
    return path


def test_an_mbtiles_file_counts_rows_from_the_south(tmp_path):
    tiles = open_tiles(mbtiles(tmp_path / "a ?#.MBTiles", [(2, 1, 0, PICTURE)], format="jpg"))
    assert (tiles.read(2, 1, 3), tiles.read(2, 1, 0)) == (PICTURE, None)
    assert (tiles.media_type, tiles.zooms) == ("image/jpeg", (2, 2))


@pytest.mark.parametrize("name", ["x.mbtiles", "x.pmtiles"])
@pytest.mark.parametrize("content", [None, b"", b"PMTiles\x03", b"not a map" * 100])
def test_a_file_that_holds_no_tiles_is_named(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SkyloftError, match=f"cannot read the tiles in .*{name}"):
        open_tiles(tmp_path / name)


def test_vector_streets_are_drawn_from_a_pmtiles_file(shared_settings, tmp_path, visit):
    with write(tmp_path / "field.pmtiles") as writer:
        for tile in range(zxy_to_tileid(1, 0, 0), zxy_to_tileid(2, 0, 0)):
            writer.write_tile(tile, gzip.compress(WATER))
        header = {"tile_type": TileType.MVT, "tile_compression": Compression.GZIP}
        writer.finalize(header, {"attribution": "<img src=x onerror='throw 1'><b>Our club</b>"})
    settings = replace(shared_settings, tile_file=tmp_path / "field.pmtiles")
    with gateway(settings, "--public") as running:
        page = visit(running.url)
        tile = page.locator(".leaflet-tile-pane canvas.leaflet-tile-loaded").first
        pixel = "(canvas) => [...canvas.getContext('2d').getImageData(99, 99, 1, 1).data]"
        assert tile.evaluate(pixel) == [0xC5, 0xDB, 0xEE, 255]
        expect(page.locator(".leaflet-control-attribution")).to_contain_text("Our club")


def test_with_no_libraries_and_no_tile_file_it_takes_uploads(
    shared_settings, tmp_path, monkeypatch
):
    source = Path(skyloft.__file__).parent
    shutil.copytree(source, tmp_path / "skyloft", ignore=shutil.ignore_patterns("vendor"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with gateway(replace(shared_settings, tile_file=tmp_path / "gone.mbtiles"), "--public") as bare:
        assert bare.http.post("/messages", json=received()).status_code == 201
        assert "libraries are missing" in bare.http.get("/", headers={"Accept": "text/html"}).text
        assert "gone.mbtiles" in bare.output()

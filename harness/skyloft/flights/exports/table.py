"""Columns for a terminal."""

from collections.abc import Iterator

from skyloft.flights.exports.track import Track
from skyloft.text import printable
from skyloft.times import rfc3339

_ROW = "{:<24} {:>12} {:>13} {:>9}  {}\n"


def write(track: Track) -> Iterator[str]:
    yield _ROW.format("TIME", "LATITUDE", "LONGITUDE", "ALTITUDE", "RECEIVERS")
    for point in track.points():
        yield _ROW.format(
            rfc3339(point.time),
            f"{point.latitude:.6f}",
            f"{point.longitude:.6f}",
            "-" if point.altitude is None else point.altitude,
            printable(", ".join(point.receivers))
            + (f"  LEFT OUT: {point.left_out}" if point.left_out else ""),
        )

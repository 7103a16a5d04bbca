"""The globe and the standard atmosphere."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indexes = NDArray[np.int64]
Mask = NDArray[np.bool_]
#: A horizontal vector is a complex number: east + north * 1j.
Vectors = NDArray[np.complex128]

EARTH_RADIUS = 6_371_000
DEGREE = EARTH_RADIUS * np.pi / 180

# The standard atmosphere: kelvins at the base of each layer, and air at rest under its own weight.
_HEIGHTS = np.arange(-1_000.0, 60_001, 250)
_KELVINS = np.interp(
    _HEIGHTS,
    [-1_000, 11_000, 20_000, 32_000, 47_000, 51_000, 60_000],
    [294.65, 216.65, 216.65, 228.65, 270.65, 270.65, 245.45],
)
_LOG_DENSITY = -np.cumsum(9.80665 / 287.05 * 250 / _KELVINS) - np.log(_KELVINS)
_THINNESS = np.exp((np.interp(0, _HEIGHTS, _LOG_DENSITY) - _LOG_DENSITY) / 2)


def thinness(altitude: Floats | float) -> Floats:
    """How many times faster a parachute falls at this altitude than at sea level."""
    return np.asarray(np.interp(altitude, _HEIGHTS, _THINNESS))


def on_globe(latitude: Floats, longitude: Floats) -> Floats:
    """Three rows of coordinates, in metres from the Earth's centre."""
    north, east = np.radians(latitude), np.radians(longitude)
    ring = EARTH_RADIUS * np.cos(north)
    return np.array([ring * np.cos(east), ring * np.sin(east), EARTH_RADIUS * np.sin(north)])


def length(vectors: Floats) -> Floats:
    """The length of each column."""
    return np.asarray(np.sqrt((vectors * vectors).sum(axis=0)))


def arc(chord: Floats) -> Floats:
    """The distance over the surface between two places that are this far apart through it."""
    return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chord / (2 * EARTH_RADIUS), 1))


def wrapped(longitude: Floats) -> Floats:
    return (longitude + 180) % 360 - 180


def steps(latitude: Floats, longitude: Floats) -> Vectors:
    """The move from each position to the next."""
    ring = np.cos(np.radians(latitude[1:] + latitude[:-1]) / 2)
    return np.asarray(DEGREE * (wrapped(np.diff(longitude)) * ring + 1j * np.diff(latitude)))


def travel(latitude: float, longitude: float, moves: Vectors) -> tuple[Floats, Floats]:
    """The latitudes and longitudes that these moves lead through, beginning with the start."""
    north = np.clip(latitude + np.append(0, moves.imag.cumsum()) / DEGREE, -89.999, 89.999)
    ring = np.cos(np.radians(north[1:] + north[:-1]) / 2)
    return north, wrapped(longitude + np.append(0, (moves.real / ring).cumsum()) / DEGREE)

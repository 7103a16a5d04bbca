"""The globe and the atmosphere."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indexes = NDArray[np.int64]
Mask = NDArray[np.bool_]
#: A horizontal vector is a complex number: east + north * 1j.
Vectors = NDArray[np.complex128]

EARTH_RADIUS = 6_371_000
DEGREE = EARTH_RADIUS * np.pi / 180

_HEIGHTS = np.arange(-1_000.0, 60_001, 250)
_STANDARD_KELVINS = 288.15
# For air that is so many kelvins at sea level, the tropopause's altitude and its temperature.
_CLIMATES = [257, 272, _STANDARD_KELVINS, 294, 301]
_TROPOPAUSE = [8_500, 10_000, 11_000, 13_500, 16_500], [217, 218, 216.65, 213, 197]


def thinness_in(kelvins: float, altitude: Floats) -> Floats:
    """`thinness`, for air at rest under its own weight with this temperature at sea level."""
    height, cold = (float(np.interp(kelvins, _CLIMATES, column)) for column in _TROPOPAUSE)
    temperature = np.interp(
        _HEIGHTS,
        [-1_000, height, 20_000 + (height - 11_000) / 2, 32_000, 47_000, 51_000, 60_000],
        [kelvins + 6.5, cold, 216.65, 228.65, 270.65, 270.65, 245.45],
    )
    fall = 9.80665 / 287.05 * 250 / temperature
    pressure = fall / 2 - fall.cumsum()
    density = pressure - np.interp(0, _HEIGHTS, pressure) - np.log(temperature / _STANDARD_KELVINS)
    return np.asarray(np.exp(-np.interp(altitude, _HEIGHTS, density) / 2))


_THINNESS = thinness_in(_STANDARD_KELVINS, _HEIGHTS)


def thinness(altitude: Floats | float) -> Floats:
    """How many times faster a parachute falls here than at sea level, in standard air."""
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

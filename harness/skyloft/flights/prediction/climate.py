"""What the air is usually like at a latitude and a time of year, for where nothing was measured."""

from typing import NamedTuple, Self

import numpy as np

from skyloft.flights import physics
from skyloft.flights.model.fixes import DAY, Fixes
from skyloft.flights.physics import Floats

LAYER = 100
EDGES = np.arange(-1_000.0, 60_001, LAYER)
MIDDLES = (EDGES[1:] + EDGES[:-1]) / 2

_HEIGHTS = [0, 1_000, 3_000, 10_000, 12_000, 16_000, 20_000, 30_000]
#: The usual wind speed in each layer: the jet stream, with calmer air above and below it.
SPEED = np.interp(MIDDLES, _HEIGHTS, [4, 7, 10, 22, 22, 13, 8, 15])
# The westerlies of the middle latitudes. In summer they weaken, and the stratosphere's turn round.
_WESTERLY = np.interp(MIDDLES, _HEIGHTS, [1, 3, 7, 17, 18, 11, 4, 5])
_SUMMER = np.interp(MIDDLES, _HEIGHTS, [0, -1, -2, -4, -4, -5, -7, -16])


class Climate(NamedTuple):
    """`summer` goes from -1 at midwinter to 1 at midsummer. `latitude` is in radians."""

    latitude: float
    summer: float

    @classmethod
    def at_end_of(cls, fixes: Fixes) -> Self:
        latitude = np.radians(fixes.latitude[-1])
        northern = -np.cos(2 * np.pi * (fixes.time[-1] / DAY - 20) / 365.2425)
        return cls(abs(latitude), northern * np.sign(latitude))

    def wind(self) -> Floats:
        """The mean wind towards the east in each layer."""
        return np.asarray(np.sin(2 * self.latitude) ** 2 * (_WESTERLY + self.summer * _SUMMER))

    def thinness(self) -> Floats:
        """In each layer. Warm air stands taller than cold."""
        kelvins = 303 - (32 - 15 * self.summer) * np.sin(self.latitude) ** 2
        return physics.thinness_in(float(kelvins), MIDDLES)

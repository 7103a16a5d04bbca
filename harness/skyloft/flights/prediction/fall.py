"""How fast a payload falls. A rate is the one that it would have in standard air at sea level."""

from typing import NamedTuple

import numpy as np

from skyloft.flights import physics
from skyloft.flights.model.fixes import Fixes
from skyloft.flights.physics import Floats
from skyloft.flights.prediction.climate import EDGES, LAYER, MIDDLES, Climate

# A payload takes about this many seconds after the burst to reach its terminal speed.
ACCELERATING = 15
# A parachute tangles and frees itself, so a measurement's weight fades over this many seconds.
MEMORY = 400
# The expected rate counts as this many seconds of measurement.
EXPECTED_WORTH = 1
# In thin air a canopy hardly fills, so the rate there is usually higher, by this share at each
# altitude. Flights differ in their trend by about the second figure, for each metre.
SLACK_CANOPY = np.interp(MIDDLES, [0, 10_000, 40_000], [0, 0.01, 0.16])
TREND_SPREAD = 0.004e-3
# The trend is fitted to slices of the fall that are this many metres deep.
SLICE = 1_500
# The likely error of a rate, as a share: when only expected, and when learnt.
EXPECTED_ERROR, LEARNT_ERROR = 0.25, 0.08

# The height that would take as long to fall through in sea-level air.
_EQUIVALENT = np.append(0, (LAYER / physics.thinness(MIDDLES)).cumsum())


class Fall(NamedTuple):
    """The rate in each layer, and its likely error as a share."""

    rates: Floats
    error: float

    @classmethod
    def expected(cls, rate: float) -> "Fall":
        return cls(np.full(len(MIDDLES), rate), EXPECTED_ERROR)

    def speed(self, altitude: Floats | float) -> Floats:
        return np.interp(altitude, MIDDLES, self.rates) * physics.thinness(altitude)


def learn(descent: Fixes, expected: float) -> Fall:
    """`descent` begins at the burst, or where the fall was first heard."""
    settled = descent[min(descent.later(0, ACCELERATING), max(len(descent) - 2, 0)) :]
    pause = np.diff(settled.time)
    if not pause.any():
        return Fall.expected(expected)
    fallen = -np.diff(np.interp(settled.altitude, EDGES, _EQUIVALENT))
    # The mean of the fading weight over each step, so that a long silence counts for no more.
    fading = np.exp((settled.time - settled.time[-1]) / MEMORY)
    weight = MEMORY * np.diff(fading) / np.maximum(pause, 1e-3)
    seconds = float(weight @ pause)
    rate = (float(weight @ fallen) + EXPECTED_WORTH * expected) / (seconds + EXPECTED_WORTH)
    if len(descent) == 2:  # The only step may hold the end of the climb as well.
        rate, seconds = max(rate, (rate + expected) / 2), 0
    trend = _trend(settled)
    middles = (settled.altitude[1:] + settled.altitude[:-1]) / 2
    lately = np.average(np.interp(middles, MIDDLES, trend), weights=weight * pause)
    error = np.hypot(LEARNT_ERROR, EXPECTED_ERROR * np.exp(-seconds / 60))
    return Fall(max(rate, 0.1) * np.exp(trend - lately), float(error))


def _trend(descent: Fixes) -> Floats:
    """How the logarithm of the rate changes with altitude.

    It starts from what is usual, and follows this fall's own trend as far as the fall is steady.
    """
    usual = SLACK_CANOPY + np.log(Climate.at_end_of(descent).thinness() / physics.thinness(MIDDLES))
    lowest = np.minimum.accumulate(descent.altitude)
    ends = np.unique(lowest // SLICE, return_index=True)[1][::-1][1:]
    if len(ends) < 5:
        return np.asarray(usual)
    fallen = -np.diff(np.interp(lowest[ends], EDGES, _EQUIVALENT))
    middles = (lowest[ends][1:] + lowest[ends][:-1]) / 2
    rates = np.log(fallen / np.maximum(np.diff(descent.time[ends]), 1))
    # Neighbouring slices err alike, so they are worth less than their scatter suggests.
    scatter = 3 * np.std(np.diff(rates)) + 1e-3
    shapes = np.array([usual, TREND_SPREAD * MIDDLES])
    basis = np.array([np.interp(middles, MIDDLES, shape) for shape in shapes])
    surprise = rates - basis[0]
    basis -= basis.mean(axis=1, keepdims=True)
    amounts = np.linalg.solve(basis @ basis.T + scatter**2 * np.eye(2), basis @ surprise)
    return np.asarray(usual + amounts @ shapes)

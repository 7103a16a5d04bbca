"""How fast a payload falls. Rates are those that it would have at sea level."""

from typing import NamedTuple

import numpy as np

from skyloft.flights import physics
from skyloft.flights.model.fixes import Fixes
from skyloft.flights.physics import Floats
from skyloft.flights.prediction.winds import EDGES, LAYER, MIDDLES

# A payload takes about this many seconds after the burst to reach its terminal speed.
ACCELERATING = 15
# A parachute tangles and frees itself, so a measurement's weight fades over this many seconds.
MEMORY = 300
# The expected rate counts as this many seconds of measurement.
EXPECTED_WORTH = 3
# In denser air a canopy fills and the remains of the balloon trail, so the rate drops by this share
# for each metre fallen.
SLOWING = 0.004 / 1_000
# The likely error of a rate, as a share: when only expected, and when learnt.
EXPECTED_ERROR, LEARNT_ERROR = 0.25, 0.09

# The height that would take as long to fall through in sea-level air.
_EQUIVALENT = np.append(0, (LAYER / physics.thinness(MIDDLES)).cumsum())


class Fall(NamedTuple):
    """The rate, the altitude at which it was learnt if it was, and its likely error as a share."""

    rate: float
    learnt_at: float | None = None
    error: float = EXPECTED_ERROR

    def speed(self, altitude: Floats) -> Floats:
        fallen = 0 if self.learnt_at is None else self.learnt_at - altitude
        return self.rate * np.exp(-SLOWING * fallen) * physics.thinness(altitude)


def learn(descent: Fixes, expected: float) -> Fall:
    """`descent` begins at the burst, or where the fall was first heard."""
    # The first step may hold the end of the climb as well.
    settled = descent[min(descent.later(0, ACCELERATING), max(len(descent) - 2, 0)) :]
    pause = np.diff(settled.time)
    fallen = -np.diff(np.interp(settled.altitude, EDGES, _EQUIVALENT))
    age = settled.time[-1] - settled.time
    # The mean of the fading weight over each step, so that a long silence counts for no more.
    weight = MEMORY * np.diff(np.exp(-age / MEMORY)) / np.maximum(pause, 1e-3)
    seconds = float((weight * pause).sum())
    rate = (float((weight * fallen).sum()) + EXPECTED_WORTH * expected) / (seconds + EXPECTED_WORTH)
    doubt = EXPECTED_ERROR * np.exp(-seconds / 60)
    altitude = np.average(settled.altitude[1:], weights=weight * pause) if seconds else None
    return Fall(max(rate, 0.1), altitude, float(np.hypot(LEARNT_ERROR, doubt)))

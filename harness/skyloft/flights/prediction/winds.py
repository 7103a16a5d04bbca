"""The wind at each altitude, as the balloon found it, and how far that can be trusted."""

from typing import NamedTuple

import numpy as np

from skyloft.flights import physics
from skyloft.flights.model.fixes import HOUR, Fixes
from skyloft.flights.physics import Floats, Mask, Vectors

LAYER = 100
EDGES = np.arange(-1_000.0, 60_001, LAYER)
MIDDLES = (EDGES[1:] + EDGES[:-1]) / 2

# The usual speed at each altitude, away from the tropics: the jet stream, and calmer air above it.
_USUAL = np.interp(
    MIDDLES, [0, 1_000, 3_000, 10_000, 12_000, 16_000, 20_000, 30_000], [4, 7, 10, 22, 22, 12, 6, 9]
)
# In metres: the depth whose mean wind is carried into unmeasured air, and how soon it fades there.
SAMPLE, FADING = 1_500, 15_000
# How much of the difference between the descent's wind and the ascent's goes on below, and how far.
PERSISTENCE, DEPTH = 0.7, 2_500
# Winds measured this long ago say little.
STALE = 10 * HOUR
# In metres a second, and as a share of the wind: the change in an hour or two and 50 km or so.
CHANGE, CHANGE_SHARE = 1.6, 0.08


class Winds(NamedTuple):
    """For each layer, the wind and its likely error."""

    velocity: Vectors
    error: Floats


class _Sounding(NamedTuple):
    velocity: Vectors
    measured: Mask
    #: When the balloon was in each layer, and how far apart its fixes were there.
    time: Floats
    spacing: Floats


def estimate(ascent: Fixes, descent: Fixes | None) -> Winds:
    """The ascent's winds, corrected by those of the descent so far."""
    up = _sound(ascent, 1)
    down = _sound(descent, -1) if descent else None
    if not descent or not down or not down.measured.any():
        return _filled(up)
    below = _filled(down)
    if not up.measured.any():
        return below
    velocity, error = _filled(up)
    depth = descent.altitude[-1] - MIDDLES
    recent = down.measured & (depth > -SAMPLE - down.spacing[down.measured][0])
    surprise = (down.velocity - velocity)[recent].mean()
    velocity = velocity + PERSISTENCE * surprise * np.exp(-np.maximum(depth, 0) / DEPTH)
    trust = np.exp(-(((descent.time[-1] - up.time) / STALE) ** 4))
    trust = np.where(up.measured | (error < below.error), trust, 0)
    return Winds(
        trust * velocity + (1 - trust) * below.velocity, trust * error + (1 - trust) * below.error
    )


def _sound(leg: Fixes, direction: int) -> _Sounding:
    """The mean wind in each layer is how far the balloon drifted there, over how long it took."""
    record = np.maximum.accumulate(direction * leg.altitude)
    leg = leg[np.diff(record, prepend=-np.inf) > 0]
    height, pause = leg.altitude[::direction], np.diff(leg.time)
    if direction > 0 and len(pause) > 1:
        # If lift-off was not heard, the first step includes the wait for it.
        pause[0] = min(pause[0], 2 * (height[1] - height[0]) / max(leg.rate(1, -1), 0.1))
    drift = np.append(0, physics.steps(leg.latitude, leg.longitude).cumsum())[::direction]
    clock = np.append(0, pause.cumsum())[::direction]
    moved, took = (np.diff(np.interp(EDGES, height, total)) for total in (drift, clock))
    measured = took != 0
    spacing = np.diff(height, append=height[-1])[np.maximum(height.searchsorted(MIDDLES) - 1, 0)]
    time = np.interp(MIDDLES, height, leg.time[::direction])
    return _Sounding(moved / np.where(measured, took, 1), measured, time, spacing)


def _filled(sounding: _Sounding) -> Winds:
    """Beyond what was measured the wind keeps its direction, and follows the usual profile."""
    velocity, measured = sounding.velocity.copy(), sounding.measured.nonzero()[0]
    guess = np.ones(len(MIDDLES))
    if len(measured):
        low, high, sample = measured[0], measured[-1] + 1, SAMPLE // LAYER
        guess[low:high] = np.minimum(sounding.spacing[low:high] / (2 * FADING), 0.5)
        for edge, known, beyond in (
            (low, slice(low, min(low + sample, high)), slice(None, low)),
            (high - 1, slice(max(high - sample, low), high), slice(high, None)),
        ):
            likeness = np.exp(-abs(MIDDLES[beyond] - MIDDLES[edge]) / FADING)
            ratio = np.minimum(_USUAL[beyond] / _USUAL[known].mean(), 2)
            velocity[beyond] = velocity[known].mean() * ratio * likeness
            guess[beyond] = np.sqrt(1 - likeness**2)
    speed = abs(velocity)
    return Winds(velocity, np.hypot(CHANGE + CHANGE_SHARE * speed, guess * (_USUAL + speed) / 2))

"""The wind at each altitude, as the balloon found it, and how far that can be trusted."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skyloft.flights import physics
from skyloft.flights.model.fixes import HOUR, Fixes
from skyloft.flights.physics import Floats, Mask, Vectors
from skyloft.flights.prediction.climate import EDGES, LAYER, MIDDLES, SPEED, Climate

# In metres: the depth whose mean wind is carried into unmeasured air, and how soon it fades there.
SAMPLE, FADING = 1_500, 10_000
# Winds change with the weather, alike over a great depth, and with waves in the air, which are
# shallow and make this many times as much variance.
WEATHER_DEPTH, WAVE_DEPTH, WAVES = 5_000, 500, 6
# Detail in the ascent's winds that is shallower than about this many metres does not recur.
DETAIL = 300
_BATCH = 5
# Winds measured this long ago say little.
STALE = 10 * HOUR
# In metres a second, and as a share of the wind: the change between the way up and the way down.
# The lowest winds were measured longest ago and furthest away, and the land shapes them.
CHANGE, CHANGE_SHARE = np.interp(MIDDLES, [0, 3_000, 10_000], [1.7, 1.1, 0.6]), 0.06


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
    usual = Climate.at_end_of(descent or ascent).wind()
    up = _smoothed(_sound(ascent, 1))
    down = _sound(descent, -1) if descent else None
    if not descent or not down or not down.measured.any():
        return _filled(up, usual)
    below = _filled(down, usual)
    if not up.measured.any():
        return below
    velocity, error = _filled(up, usual)
    velocity = velocity + _change(up, down)
    trust = np.exp(-(((descent.time[-1] - up.time) / STALE) ** 4))
    trust = np.where(up.measured | (error < below.error), trust, 0)
    return Winds(
        trust * velocity + (1 - trust) * below.velocity, trust * error + (1 - trust) * below.error
    )


def _change(up: _Sounding, down: _Sounding) -> Vectors:
    """The likeliest change in each layer's wind, from the changes found in the layers above."""
    both = (up.measured & down.measured).nonzero()[0]
    if not len(both):
        return np.zeros(len(MIDDLES), complex)
    starts = np.arange(0, len(both), _BATCH)
    sizes = np.diff(starts, append=len(both))

    def mean(values: NDArray[Any]) -> NDArray[Any]:
        return np.add.reduceat(values[both], starts) / sizes

    def likeness(one: Floats, other: Floats) -> Floats:
        apart = abs(one[:, None] - other)
        return np.asarray(WAVES * np.exp(-apart / WAVE_DEPTH) + np.exp(-apart / WEATHER_DEPTH))

    found = mean(MIDDLES)
    # Where fixes are far apart, the two soundings differ without the wind having changed.
    blur = 0.5 + mean(np.maximum(up.spacing, down.spacing)) / 1_000
    noise = np.diag(blur**2 * _BATCH / sizes)
    weights = np.linalg.solve(likeness(found, found) + noise, mean(down.velocity - up.velocity))
    return np.asarray(likeness(MIDDLES, found) @ weights)


def _sound(leg: Fixes, direction: int) -> _Sounding:
    """The mean wind in each layer is how far the balloon drifted there, over how long it took."""
    record = np.maximum.accumulate(direction * leg.altitude)
    leg = leg[np.diff(record, prepend=-np.inf) > 0]
    height, pause = leg.altitude[::direction], np.diff(leg.time)
    if direction > 0 and len(pause) > 1:
        # If lift-off was not heard, the first step includes the wait for it.
        pause[0] = min(pause[0], 1.2 * (height[1] - height[0]) / max(leg.rate(1, -1), 0.1))
    drift = np.append(0, physics.steps(leg.latitude, leg.longitude).cumsum())[::direction]
    clock = np.append(0, pause.cumsum())[::direction]
    moved, took = (np.diff(np.interp(EDGES, height, total)) for total in (drift, clock))
    measured = took != 0
    spacing = np.diff(height, append=height[-1])[np.maximum(height.searchsorted(MIDDLES) - 1, 0)]
    time = np.interp(MIDDLES, height, leg.time[::direction])
    return _Sounding(moved / np.where(measured, took, 1), measured, time, spacing)


def _smoothed(sounding: _Sounding) -> _Sounding:
    reach = 5 * DETAIL // LAYER
    window = np.exp(-abs(np.arange(-reach, reach + 1)) * LAYER / DETAIL)
    total = np.convolve(sounding.velocity, window, "same")
    weight = np.convolve(sounding.measured, window, "same")
    return sounding._replace(velocity=total / np.maximum(weight, 1))


def _filled(sounding: _Sounding, usual: Floats) -> Winds:
    """Beyond what was measured the wind is the usual one, and unusual in the same way as nearby."""
    velocity, measured = (
        np.where(sounding.measured, sounding.velocity, usual),
        sounding.measured.nonzero()[0],
    )
    guess = np.ones(len(MIDDLES))
    if len(measured):
        low, high, sample = measured[0], measured[-1] + 1, SAMPLE // LAYER
        guess[low:high] = np.minimum(sounding.spacing[low:high] / (3 * FADING), 0.5)
        for edge, known, beyond in (
            (low, slice(low, min(low + sample, high)), slice(None, low)),
            (high - 1, slice(max(high - sample, low), high), slice(high, None)),
        ):
            likeness = np.exp(-abs(MIDDLES[beyond] - MIDDLES[edge]) / FADING)
            ratio = np.minimum(SPEED[beyond] / SPEED[known].mean(), 2)
            velocity[beyond] += (velocity - usual)[known].mean() * ratio * likeness
            guess[beyond] = np.sqrt(1 - likeness**2)
    speed = abs(velocity)
    return Winds(velocity, np.hypot(CHANGE + CHANGE_SHARE * speed, guess * (3 * SPEED + speed) / 4))

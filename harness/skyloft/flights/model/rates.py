"""Smoothed rates, and the distance flown."""

from typing import NamedTuple

import numpy as np

from skyloft.flights import physics
from skyloft.flights.model.fixes import AFTER, BEFORE, HOUR, Fixes
from skyloft.flights.physics import Floats, Indexes

# A rate is the mean from this many seconds before a fix to as many after it.
SMOOTHING = 30
# The distance is measured between fixes this far apart, so that a GPS's jitter adds nothing.
STRIDE = 10


class Rates(NamedTuple):
    """`since` is the fix from which each rate is measured."""

    ascent: Floats
    speed: Floats
    since: Indexes


def smooth(fixes: Fixes, starts: list[int], corners: list[int]) -> Rates:
    """No mean reaches across the start of a flight or an hour's silence, or round a corner."""
    time, size = fixes.time, len(fixes)
    index = np.arange(size)
    opens, turns = np.zeros(size + 1, bool), np.zeros(size, bool)
    opens[[0, size, *starts]] = turns[corners] = True
    opens[1:size] |= np.diff(time) > HOUR
    # A corner takes its rate from what led up to it.
    turned = np.where(np.roll(turns, 1), index - 1, 0)
    floor = np.maximum.accumulate(np.where(opens[:-1], index, turned))
    ceiling = np.minimum.accumulate(np.where(opens[1:] | turns, index, size)[::-1])[::-1]
    since = np.maximum(time.searchsorted(time - SMOOTHING, "right") - 1, floor)
    until = np.minimum(time.searchsorted(time + SMOOTHING), ceiling)
    # A mean across a silence says little about a fix that has closer neighbours.
    since += (
        (time[since] < time - 4 * SMOOTHING)
        & (time[until] - time < (time - time[since]) / 4)
        & (until > index)
    )
    until -= (
        (time[until] > time + 4 * SMOOTHING)
        & (time - time[since] < (time[until] - time) / 4)
        & (since < index)
    )
    seconds = np.where(time[until] > time[since], time[until] - time[since], np.nan)
    climb = fixes.altitude[until] - fixes.altitude[since]
    return Rates(climb / seconds, fixes.apart(since, until) / seconds, since)


def heading(fixes: Fixes, first: int, last: int) -> float | None:
    move = physics.steps(fixes.latitude[[first, last]], fixes.longitude[[first, last]])[0]
    return round(float(np.degrees(np.arctan2(move.real, move.imag)))) % 360 if move else None


def distance(fixes: Fixes) -> float:
    chosen = np.diff(fixes.time // STRIDE, prepend=np.inf) != 0
    chosen[-1] = True
    return round(float(physics.arc(fixes[chosen].apart(BEFORE, AFTER)).sum()))

"""Fixes that say again what was said before: a GPS that is stuck, or a packet that came twice."""

import numpy as np

from skyloft.flights.model.fixes import (
    HIGH_GROUND,
    HIGHEST_GROUND,
    HILL,
    HOUR,
    MINUTE,
    Fixes,
    covered,
    runs,
)
from skyloft.flights.physics import Indexes, Mask

# A receiver that hesitates for no longer than this is still within its ordinary error.
HESITATION = 10
LATEST_COPY = 3 * HOUR
# More copies than this in a row are a track that is being flown again.
COPIES_IN_A_ROW = 4


def held(fixes: Fixes) -> Mask:
    """Which fixes are exactly the one before."""
    same = [np.diff(column) == 0 for column in (fixes.latitude, fixes.longitude, fixes.altitude)]
    return np.concatenate(([False], same[0] & same[1] & same[2]))


def stuck(fixes: Fixes) -> Mask:
    """Repeats of the last fix while in the air. On the ground a payload really does stay put."""
    again = held(fixes) & ~fixes.coarse()
    if not again.any():
        return again
    first, last = runs(~again[1:])
    fresh = fixes[first]
    lasted = fixes.time[last] - fresh.time
    height = fresh.altitude - np.minimum.accumulate(fresh.altitude)
    settled = (fresh.altitude < HIGH_GROUND) & (_cut_short(fresh) | (lasted > 30 * MINUTE))
    aloft = (height > HILL) & ~settled | (fresh.altitude > HIGHEST_GROUND) | _passing(fresh)
    wrong = aloft & (lasted > HESITATION)
    return covered(len(fixes), first[wrong] + 1, last[wrong])


def late(fixes: Fixes) -> Mask:
    """Copies of a fix from which the payload has since moved on."""
    original = _previous(fixes)
    copy = (original >= 0) & (fixes.time - fixes.time[original] < LATEST_COPY) & ~fixes.coarse()
    if not copy.any():
        return copy
    first, last = runs(copy[1:] != copy[:-1])
    few = np.repeat(last - first < COPIES_IN_A_ROW, last - first + 1)
    fresh = (~copy).nonzero()[0]
    following = fresh.searchsorted(np.arange(len(fixes)))
    before, after = fresh[following - 1], fresh[np.minimum(following, len(fresh) - 1)]
    above = [fixes.altitude - fixes.altitude[other] for other in (before, after)]
    in_line = above[0] * above[1] < 0
    passing = np.zeros(len(fixes), bool)
    passing[fresh] = _passing(fixes[fresh]) | (fixes.altitude[fresh] > HIGH_GROUND)
    while (copy & copy[original]).any():
        original = np.where(copy & copy[original], original[original], original)
    moved_on = (before > original) & (fixes.time - fixes.time[original] > HESITATION)
    return np.asarray(copy & few & ~in_line & passing[original] & moved_on)


def _previous(fixes: Fixes) -> Indexes:
    """For each fix, the latest earlier one that is exactly the same, or -1."""
    order = np.argsort(
        fixes.latitude * 7_919 + fixes.longitude * 104_729 + fixes.altitude, stable=True
    )
    same = held(fixes[order])[1:]
    previous = np.full(len(fixes), -1)
    previous[order[1:][same]] = order[:-1][same]
    return previous


def _passing(fixes: Fixes) -> Mask:
    """Which fixes the payload went through on its way up or down."""
    before, after = (
        np.interp(fixes.time + shift, fixes.time, fixes.altitude) - fixes.altitude
        for shift in (-MINUTE, MINUTE)
    )
    return np.asarray((before * after < 0) & (np.minimum(abs(before), abs(after)) > MINUTE))


def _cut_short(fixes: Fixes) -> Mask:
    """Which fixes end a fall with less than a full step, as meeting the ground does."""
    rate = np.diff(fixes.altitude) / np.maximum(np.diff(fixes.time), 1)
    short = (rate[:-1] < -2) & (rate[1:] > rate[:-1] * 0.6)
    return np.concatenate(([False, False], short))[: len(fixes)]

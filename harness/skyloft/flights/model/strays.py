"""Fixes that a balloon had the time to reach, but that the rest of the flight contradicts."""

import numpy as np

from skyloft.flights import physics
from skyloft.flights.model.fixes import DAY, HILL, MINUTE, Fixes, covered, runs, silences
from skyloft.flights.model.reach import SIDEWAYS, VERTICAL
from skyloft.flights.physics import Floats, Indexes, Mask

LONGEST_SPIKE = 4
# How much a wind, and a rate of climb, can differ from what they were just before and after.
GUST, UPDRAUGHT = 30, 4
LONGEST_MISTIMED = 60
_SUSPECTS = 50


def spikes(fixes: Fixes) -> Mask:
    """A few fixes that leave a steady track, which then goes on as if they had not."""
    found = np.zeros(len(fixes), bool)
    if len(fixes) >= 5:
        found |= _spikes(fixes.time, fixes.altitude[None], 2 * VERTICAL, UPDRAUGHT)
        found |= _spikes(fixes.time, fixes.globe, SIDEWAYS, GUST) & ~fixes.coarse()
    return found


def _spikes(time: Floats, place: Floats, slack: float, change: float) -> Mask:
    def velocity(start: Indexes, end: Indexes) -> Floats:
        return (place[:, end] - place[:, start]) / np.maximum(time[end] - time[start], 1)

    def strays(index: Indexes, start: Indexes, end: Indexes, course: Floats) -> Mask:
        off = place[:, index] - place[:, start] - course * (time[index] - time[start])
        leisure = np.minimum(time[index] - time[start], time[end] - time[index])
        return physics.length(off) > slack + change * leisure

    # Only the fixes on either side of a jolt can be those on either side of a spike.
    pause = np.maximum(np.diff(time), 1)
    jolt = physics.length(np.diff(np.diff(place) / pause)) * pause[1:] > slack / 2
    edges = jolt.nonzero()[0] + 1
    found = np.zeros(len(time), bool)
    for width in range(1, LONGEST_SPIKE + 1):
        start = edges[edges + width + 2 < len(time)]
        if not len(start):
            break
        end = start + width + 1
        course = velocity(start, end)
        bend = np.maximum(
            physics.length(velocity(start - 1, start) - course),
            physics.length(velocity(end, end + 1) - course),
        )
        wrong = bend < change + physics.length(course) / 4
        wrong &= ~found[start] & ~found[end]
        for offset in range(1, width + 1):
            wrong &= strays(start + offset, start, end, course)
        found |= covered(len(time), start[wrong] + 1, end[wrong] - 1)
    return found


def mistimed(fixes: Fixes) -> Mask:
    """A few fixes, alone in time, that lie on the track where the payload was at another time."""
    found = np.zeros(len(fixes), bool)
    if len(fixes) < 5:
        return found
    first, last = runs(silences(fixes.time))
    size = last - first + 1
    crowd = size > 3
    # Suspects are beside a crowd. A floater that is heard once an hour has none.
    beside = np.convolve(crowd, [1, 1, 1, 0, 1, 1, 1])[3:-3] > 0
    suspects = (beside & (size <= LONGEST_MISTIMED)).nonzero()[0][-_SUSPECTS:]
    for group in suspects:
        start, end = int(first[group]), int(last[group])
        found[start : end + 1] = _belongs_elsewhere(fixes, start, end)
    if not found[-1] and fixes.rate(-3, -2) > 1 > -1 > fixes.rate(-2, -1):
        # It would pass for a burst, unless the balloon is back where it was on the way up.
        found[-1] = _belongs_elsewhere(fixes, len(fixes) - 1, len(fixes) - 1, moved=True)
    return found


def _belongs_elsewhere(fixes: Fixes, first: int, last: int, moved: bool = False) -> bool:
    around = np.arange(fixes.earlier(first, 1.1 * DAY), fixes.later(last, 1.1 * DAY) + 1)
    others = around[(around < first) | (around > last)]
    size = last - first + 1
    if len(others) < max(3 * size, 4):
        return False
    sideways, upwards = fixes.apart(others, first), fixes.altitude[others] - fixes.altitude[first]
    at = int(np.argmin(np.hypot(sideways, upwards)))
    match = int(others[at])
    # The fix next to the match, on whichever side is nearer in time, shows how it was moving.
    sides = [int(others[n]) for n in (at - 1, at + 1) if 0 <= n < len(others)]
    side = min(sides, key=lambda index: abs(fixes.time[index] - fixes.time[match]))
    pause = max(abs(fixes.time[side] - fixes.time[match]), 1)
    stride, rate = float(fixes.apart(side, match)), fixes.rate(match, side)
    on_track = sideways[at] < 100 + 1.5 * stride and abs(upwards[at]) < 50 + 1.5 * abs(rate) * pause
    if not on_track or (moved and fixes.apart(first - 1, first) < 4 * sideways[at] + 200):
        return False
    error = abs(fixes.time[first] - fixes.time[match])
    if error < (MINUTE if moved else 5 * pause):
        return False
    if _skipped(fixes, others, first, last):
        return True
    aloft = fixes.altitude[first] > fixes.altitude[others].min() + HILL
    under_way = abs(rate) > 1 or stride / pause * error > 20 * (100 + stride)
    return bool(aloft and under_way and rate * fixes.rate(first, last) >= 0)


def _skipped(fixes: Fixes, others: Indexes, first: int, last: int) -> bool:
    """Whether the payload's counter jumps over exactly these fixes somewhere else."""
    count = fixes.count[others]
    hole = (count[:-1] == fixes.count[first] - 1) & (count[1:] == fixes.count[last] + 1)
    return bool((hole & (others[:-1] != first - 1)).any())

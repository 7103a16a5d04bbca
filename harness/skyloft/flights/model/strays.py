"""Fixes that a balloon had the time to reach, but that the rest of the flight contradicts."""

import numpy as np

from skyloft.flights import physics
from skyloft.flights.model import airborne, repeats
from skyloft.flights.model.fixes import DAY, HILL, HOUR, MINUTE, Fixes, covered, runs
from skyloft.flights.model.reach import QUORUM, SIDEWAYS, VERTICAL, WIND
from skyloft.flights.physics import Floats, Indexes, Mask

LONGEST_SPIKE = 4
# In metres a second: how much a wind, and a rate of climb, can differ from just before and after.
GUST, UPDRAUGHT = 30, 4
LONGEST_MISTIMED = 60
# Each suspect is compared with a day of fixes, so only this many of the latest are.
_SUSPECTS = 30


def spikes(fixes: Fixes, longest: int = LONGEST_SPIKE) -> Mask:
    """A few fixes that leave a steady track, which then goes on as if they had not."""
    if len(fixes) < 5:
        return np.zeros(len(fixes), bool)
    upwards = _spikes(fixes.time, fixes.altitude[None], longest, 2 * VERTICAL, UPDRAUGHT)
    return upwards | _spikes(fixes.time, fixes.globe, longest, SIDEWAYS, GUST) & ~fixes.coarse()


def lone_spikes(fixes: Fixes) -> Mask:
    """A quick first look, which takes no account of repeats since they may be wrong themselves."""
    fresh = ~repeats.held(fixes)
    return np.asarray(spikes(fixes[fresh], 1)[fresh.cumsum() - 1])


def _spikes(time: Floats, place: Floats, longest: int, slack: float, change: float) -> Mask:
    def velocity(start: Indexes, end: Indexes) -> Floats:
        return (place[:, end] - place[:, start]) / np.maximum(time[end] - time[start], 1)

    # Only a fix that is followed by a jolt can be the last before a spike.
    pause = np.maximum(np.diff(time), 1)
    jolt = physics.length(np.diff(np.diff(place) / pause)) * pause[1:] > slack / 2
    edges = jolt.nonzero()[0] + 1
    found = np.zeros(len(time), bool)
    for width in range(1, longest + 1):
        start = edges[edges + width + 2 < len(time)]
        if not len(start):
            break
        end = start + width + 1
        course = velocity(start, end)
        speed = physics.length(course)
        bend = np.maximum(
            physics.length(velocity(start - 1, start) - course),
            physics.length(velocity(end, end + 1) - course),
        )
        wrong = (bend < change + speed / 4) & (speed < WIND) & ~found[start] & ~found[end]
        for index in (start + offset for offset in range(1, width + 1)):
            off = place[:, index] - place[:, start] - course * (time[index] - time[start])
            leisure = np.minimum(time[index] - time[start], time[end] - time[index])
            wrong &= physics.length(off) > slack + (change + 2 * bend) * leisure
        found |= covered(len(time), start[wrong] + 1, end[wrong] - 1)
    return found


def mistimed(fixes: Fixes) -> Mask:
    """A few fixes, alone in time, that lie on the track where the payload was at another time."""
    found = np.zeros(len(fixes), bool)
    if len(fixes) < 5:
        return found
    pause = np.diff(fixes.time)
    first, last = runs(pause > np.clip(3 * np.median(pause), MINUTE, 20 * MINUTE))
    size = last - first + 1
    company = np.repeat(size, size)
    suspects = (size <= min(LONGEST_MISTIMED, size.max() // 3)).nonzero()[0]
    # The ends come first, since only there can a wrong time hold up the live position.
    for group in {*suspects[:3].tolist(), *suspects[-_SUSPECTS:].tolist()}:
        start, end = int(first[group]), int(last[group])
        found[start : end + 1] = _elsewhere(fixes, start, end, company >= max(2 * size[group], 3))
    end = len(fixes) - 1
    if not found[end] and fixes.rate(-3, -2) > 1 and fixes.rate(-2, -1) < 0:
        # It would pass for a burst, unless the balloon is back where it was on the way up.
        earlier = fixes.apart(slice(None), end) * 4 + 200 < fixes.apart(end - 1, end)
        earlier[end] = False
        found[end] = _elsewhere(fixes, end, end, earlier)
    return found


def _elsewhere(fixes: Fixes, first: int, last: int, trusted: Mask) -> bool:
    """Whether these fixes carry on from one of the trusted ones, at quite another time."""
    time, altitude = fixes.time, fixes.altitude
    near = np.arange(fixes.earlier(first, DAY + HOUR), fixes.later(last, DAY + HOUR) + 1)
    lowest = altitude[near].min()
    near = near[trusted[near] & (abs(altitude[near] - altitude[first]) < 3_000)]
    # The fix next to each, on the side that is nearer in time, shows how the payload was moving.
    before, after = np.maximum(near - 1, 0), np.minimum(near + 1, len(fixes) - 1)
    use_before = (after == near) | (before < near) & (
        time[near] - time[before] <= time[after] - time[near]
    )
    side = np.where(use_before, before, after)
    pause = np.maximum(abs(time[side] - time[near]), 1)
    stride, climb = fixes.apart(side, near), altitude[near] - altitude[side]
    error = abs(time[first] - time[near])
    match = fixes.apart(near, first) < 100 + 1.5 * stride
    match &= (abs(altitude[near] - altitude[first]) < 50 + 1.5 * abs(climb)) & (error > 2.5 * pause)
    # The payload's counter may jump over exactly these fixes there.
    skipped = (fixes.count[near] == fixes.count[first] - 1) & (near != first - 1)
    skipped &= fixes.count[after] == fixes.count[last] + 1
    sooner, later = (np.interp(time[near] + by, time, altitude) for by in (-20, 20))
    rate = (later - sooner) / 40
    aloft = (altitude[first] > lowest + HILL) & (rate * fixes.rate(first, last) >= 0)
    under_way = (abs(rate) > 1) & (abs(rate) * error > 200 + 3 * abs(climb))
    under_way |= stride / pause * error > 20 * (100 + stride)
    return bool((match & (skipped | aloft & under_way)).any())


def phantoms(fixes: Fixes) -> Mask:
    """A fix or two high in the air, within hours of a real flight but no part of it."""
    first, last = runs(np.diff(fixes.time) > MINUTE)
    few = last - first < QUORUM
    if not (few & (fixes.altitude[first] > 2 * HILL)).any():
        return np.zeros(len(fixes), bool)
    first, last = np.array(airborne.spells(fixes), int).reshape(-1, 2).T
    few, many = last - first < QUORUM, last - first > 10 * QUORUM
    close = fixes.time[first[1:]] - fixes.time[last[:-1]] < 12 * HOUR
    beside = np.append(close & many[1:], False) | np.append(False, close & many[:-1])
    # A receiver that has just been switched on can know its position before its altitude.
    above_the_pad = (first == 0) & (
        fixes.apart(last, np.minimum(last + 1, len(fixes) - 1)) < SIDEWAYS
    )
    wrong = few & (beside | above_the_pad & (last + 3 * QUORUM < len(fixes))) if len(first) else few
    return covered(len(fixes), first[wrong], last[wrong])

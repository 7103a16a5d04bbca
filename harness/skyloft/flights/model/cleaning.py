"""Deciding which fixes to leave out, and why."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from skyloft.flights.model import reach, repeats, strays
from skyloft.flights.model.fixes import Fixes, covered, nearest, runs
from skyloft.flights.physics import Floats, Indexes, Mask

Verdicts = NDArray[np.uint8]

# Below any dry land, and above any balloon.
LOWEST, HIGHEST = -1_000, 60_000


class Fault(IntEnum):
    NONE = 0
    POSITION = 1
    ALTITUDE = 2
    TIME = 3
    STUCK = 4
    LATE = 5


REASONS: tuple[str | None, ...] = (
    None,
    "impossible position",
    "impossible altitude",
    "wrong time",
    "GPS repeated its last fix",
    "late copy of an earlier fix",
)

_TESTS: tuple[tuple[Callable[[Fixes], Mask], Fault], ...] = (
    (repeats.late, Fault.LATE),
    (strays.lone_spikes, Fault.POSITION),
    (repeats.stuck, Fault.STUCK),
    (reach.unreachable, Fault.POSITION),
    (strays.spikes, Fault.POSITION),
    (repeats.stuck, Fault.STUCK),
    (strays.mistimed, Fault.TIME),
    (strays.phantoms, Fault.POSITION),
)


def believable(altitude: Floats) -> Mask:
    return (altitude >= LOWEST) & (altitude <= HIGHEST)


def judge(fixes: Fixes) -> Verdicts:
    """Each fix's fault."""
    verdicts = np.zeros(len(fixes), np.uint8)
    verdicts[~believable(fixes.altitude)] = Fault.ALTITUDE
    left = (verdicts == 0).nonzero()[0]
    remaining = fixes[left]
    for test, fault in _TESTS:
        if len(left) > 1 and (failed := test(remaining)).any():
            verdicts[left[failed]] = fault
            left, remaining = left[~failed], remaining[~failed]
    if len(left) and (wrong := (verdicts == Fault.POSITION).nonzero()[0]).size:
        verdicts[wrong] = _diagnose(fixes, left, wrong)
        verdicts[_stale(fixes, verdicts)] = Fault.STUCK
    return verdicts


def _diagnose(fixes: Fixes, kept: Indexes, wrong: Indexes) -> Indexes:
    """Whether it is the position, the altitude or the time that does not fit."""
    near = kept[nearest(fixes.time[kept], fixes.time[wrong])]
    climb = abs(fixes.altitude[wrong] - fixes.altitude[near])
    faults = np.where(climb > fixes.apart(wrong, near), Fault.ALTITUDE, Fault.POSITION)
    following = np.minimum(kept.searchsorted(wrong), len(kept) - 1)
    before, after = fixes.count[kept[following - 1]], fixes.count[kept[following]]
    count = fixes.count[wrong]
    out_of_turn = (before < after) & (count > 0) & ((count < before) | (count > after))
    return np.where(out_of_turn & (after - before == 1), Fault.TIME, faults)


def _stale(fixes: Fixes, verdicts: Verdicts) -> Mask:
    """When the end of a run of repeats proves wrong, nobody can say how much of it was right."""
    first, last = runs(~repeats.held(fixes)[1:])
    stale = (verdicts[first] == 0) & (verdicts[last] != 0)
    return covered(len(fixes), first[stale] + 1, last[stale])

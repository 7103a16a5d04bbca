"""Finding the spells that a payload spent in the air."""

import numpy as np

from skyloft.flights import physics
from skyloft.flights.model import reach
from skyloft.flights.model.fixes import (
    DAY,
    HIGH_GROUND,
    HIGHEST_GROUND,
    HILL,
    HOUR,
    MINUTE,
    Fixes,
    covered,
    runs,
    silences,
)
from skyloft.flights.physics import Indexes, Mask

# A payload is at rest when it has stayed put for this many seconds.
STILL = 30
# No road climbs this fast, in metres a second, or this steeply.
BRISK, STEEP = 2, 0.2
# In metres: a brisk climb that is a lift-off, one that remains a flight though it came back to
# rest, and a climb that is a flight however slow it was.
LIFT, HOP, SLOW_LIFT = 200, 500, 1_500
# A floater can be out of everybody's range for weeks. Other balloons are down within a day.
FLOATER_SILENCE, SILENCE = 60 * DAY, 20 * HOUR


def spells(fixes: Fixes) -> list[tuple[int, int]]:
    """The first and last fix of each spell in the air."""
    if len(fixes) == 1:
        return [(0, 0)] if fixes.altitude[0] > HIGH_GROUND else []
    ahead = np.minimum(fixes.time.searchsorted(fixes.time + STILL), len(fixes) - 1)
    rest = _at_rest(fixes, ahead)
    first, last = runs((rest[1:] != rest[:-1]) | silences(fixes.time))
    flying = ~rest[first] & _flying(fixes, first, last, ahead, rest)
    if not flying.any():
        return []
    lowest = np.minimum.accumulate(fixes.altitude)
    for bout in (~flying & ~rest[first]).nonzero()[0]:
        start, end = int(first[bout]), int(last[bout])
        if bout and flying[bout - 1]:
            flying[bout] = _still_falling(fixes, start, end, lowest[start - 1])
        if bout + 1 < len(flying) and flying[bout + 1]:
            flying[bout] |= fixes.rate(start, end) > BRISK
    first, last = first[flying], last[flying]
    opening, closing = runs(~_one_flight(fixes, first, last))
    return list(zip(first[opening].tolist(), last[closing].tolist(), strict=True))


def _at_rest(fixes: Fixes, ahead: Indexes) -> Mask:
    time, altitude = fixes.time, fixes.altitude
    here = (altitude < HIGHEST_GROUND).nonzero()[0]
    ahead = ahead[here]
    seconds = time[ahead] - time[here]
    # Near the height that it set off from, a landing is believed sooner.
    still = seconds >= np.where(altitude[here] < altitude.min() + LIFT, STILL / 2, STILL)
    still &= fixes.apart(here, ahead) < np.minimum(30 + seconds / 2, 300)
    for other in (ahead, (here + ahead) // 2):
        still &= abs(altitude[other] - altitude[here]) < np.minimum(6 + seconds / 4, 100)
    rest = covered(len(fixes), here[still], ahead[still])
    # A short stop with air beneath it, just before or just after, is a GPS that has stalled.
    first, last = runs(rest[1:] != rest[:-1])
    before = np.interp(time[first] - 2 * MINUTE, time, altitude) - altitude[first]
    after = np.interp(time[last] + 2 * MINUTE, time, altitude) - altitude[last]
    stalled = (np.minimum(before, after) < -LIFT) & (time[last] - time[first] < 10 * MINUTE)
    return rest & ~covered(len(fixes), first[stalled], last[stalled])


def _flying(fixes: Fixes, first: Indexes, last: Indexes, ahead: Indexes, rest: Mask) -> Mask:
    """Which bouts of movement only a balloon could have made."""
    time, altitude = fixes.time, fixes.altitude
    top = np.maximum.reduceat(altitude, first)
    # The fix at rest just before a climb is where the climb began.
    pause, rise = time[first] - time[first - 1], altitude[first] - altitude[first - 1]
    from_rest = (first > 0) & rest[first - 1] & ((pause <= 5 * MINUTE) | (rise > pause * BRISK / 2))
    foot = np.where(from_rest, altitude[first - 1], np.inf)
    height = top - np.minimum(np.minimum.reduceat(altitude, first), foot)

    ahead = np.minimum(ahead, np.repeat(last, last - first + 1))
    climb, seconds = abs(altitude[ahead] - altitude), time[ahead] - time
    slope = np.clip(STEEP * fixes.apart(ahead, slice(None)), BRISK / 3 * seconds, BRISK * seconds)
    steeply = np.where(climb > slope, abs(np.diff(altitude, append=altitude[-1])), 0)
    brisk = np.add.reduceat(steeply, first) > height / 3

    following = np.minimum(last + 1, len(fixes) - 1)
    over = np.where(following > last, altitude[following] <= top, altitude[last] < top - LIFT / 2)
    # A receiver that has just been switched on can slide a long way down to its true altitude.
    settling = over & (altitude[first] > top - LIFT) & (fixes.apart(first, last) < LIFT)
    enough = np.where(brisk & ~settling, np.where(over, HOP, LIFT), SLOW_LIFT)
    high = top > np.where(rest[following], HIGHEST_GROUND, HIGH_GROUND)
    return np.asarray(high | (height >= enough))


def _still_falling(fixes: Fixes, first: int, last: int, lowest: float) -> bool:
    """Whether a few low fixes, after a silence in the air, are in the air too."""
    if fixes.time[last] - fixes.time[first] >= STILL / 3:
        return abs(fixes.rate(first, last)) > BRISK / 2
    high = fixes.altitude[first] > min(lowest, 1_000) + HILL / 2
    return bool(high and abs(fixes.rate(first - 1, first)) > BRISK)


def _one_flight(fixes: Fixes, first: Indexes, last: Indexes) -> Mask:
    """Whether each bout in the air goes on in the next, after the silence between them."""
    time, altitude = fixes.time, fixes.altitude
    lost, found = last[:-1], first[1:]
    if not len(lost):
        return np.zeros(0, bool)
    pause, climb = time[found] - time[lost], altitude[found] - altitude[lost]
    back = np.maximum(time.searchsorted(time[lost] - 2 * MINUTE, "right") - 1, first[:-1])
    on = np.minimum(time.searchsorted(time[found] + 2 * MINUTE), last[1:])
    was = (altitude[lost] - altitude[back]) / np.maximum(time[lost] - time[back], STILL)
    now = (altitude[on] - altitude[found]) / np.maximum(time[on] - time[found], STILL)
    parachute = was < -BRISK * physics.thinness(altitude[lost])
    came_down = parachute & ((pause > HOUR + altitude[lost] / BRISK) | (climb > HOP))
    set_off_again = (now > BRISK) & (
        (climb < -HOP) | parachute | (pause > HOUR) & (climb < pause / 2)
    )
    patience = np.where(np.maximum(was, abs(now)) > BRISK, SILENCE, FLOATER_SILENCE)
    joined = (found == lost + 1) & reach.reachable(fixes, lost, found) & (pause < patience)
    return np.asarray(joined & ~came_down & ~set_off_again)

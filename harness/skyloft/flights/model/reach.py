"""Keeping the most fixes that one balloon could have flown through, in order."""

import bisect
import math
from typing import Any

import numpy as np

from skyloft.flights import physics
from skyloft.flights.model import repeats
from skyloft.flights.model.fixes import AFTER, BEFORE, HOUR, MINUTE, Fixes, Where, covered, runs
from skyloft.flights.physics import Floats, Mask

# In metres a second: above any jet stream, any balloon, and a fall at sea level with no parachute.
WIND, CLIMB, FALL = 160, 25, 45
# In metres: how far an honest GPS can jump, and the diagonal of a locator square.
SIDEWAYS, VERTICAL, SQUARE = 400, 120, 250_000

# It takes this many fixes that agree to overrule one that does not.
QUORUM = 3
# After a silence, this many fixes that agree are believed wherever they are.
FRESH_START, FRESH_START_AFTER = 8, HOUR
# Cutting into a smooth stretch counts as losing this many seconds of it. Otherwise a run of wrong
# fixes could be made to fit, by dropping the good ones on either side of it.
CUTTING = 5 * MINUTE
_CUTS = np.array([sign * 3**power for power in range(8) for sign in (-1, 1)])
_RIVALS = 40


def _possible(seconds: Any, metres: Any, climb: Any, thinness: Any, coarse: Any) -> Any:
    """For numbers or for arrays of them."""
    return (
        (metres <= SIDEWAYS + SQUARE * coarse + WIND * seconds)
        & (climb <= VERTICAL + CLIMB * seconds)
        & (-climb <= VERTICAL + FALL * thinness * seconds)
    )


def reachable(fixes: Fixes, start: Where = BEFORE, end: Where = AFTER) -> Mask:
    """Whether a balloon could go from one fix to another: by default, from each to the next."""
    coarse = fixes.coarse()
    possible: Mask = _possible(
        fixes.time[end] - fixes.time[start],
        fixes.apart(start, end),
        fixes.altitude[end] - fixes.altitude[start],
        physics.thinness((fixes.altitude[start] + fixes.altitude[end]) / 2),
        coarse[start] | coarse[end],
    )
    return possible


def unreachable(fixes: Fixes) -> Mask:
    """The fixes that are off the best chain. The chain is built of stretches, not single fixes."""
    broken = ~reachable(fixes)
    if not broken.any():
        return np.zeros(len(fixes), bool)
    again = repeats.held(fixes)
    joint = broken | _jolts(fixes)
    near = (broken.nonzero()[0][:, None] + _CUTS).ravel()
    cut = joint.copy()
    cut[near[(near >= 0) & (near < len(cut))]] = True
    first, last = runs(cut)
    price = max(CUTTING / max(float(np.median(np.diff(fixes.time))), 1), QUORUM)
    toll = np.concatenate(([0], np.where(joint | again[1:], 0, price), [0]))
    worth = np.add.reduceat(np.where(again, 0.5, 1), first)
    chain = _best_chain(fixes[first], fixes[last], worth, toll[first], toll[last + 1])
    kept = covered(len(fixes), first[chain], last[chain])
    return ~kept if kept.sum() >= QUORUM else np.zeros(len(fixes), bool)


def _jolts(fixes: Fixes) -> Mask:
    """Steps that are possible but do not carry on from the one before, or that cross a pause."""
    pause = np.maximum(np.diff(fixes.time), 1)
    moves = np.diff(np.vstack((fixes.globe / SIDEWAYS, fixes.altitude / VERTICAL)))
    surprise = physics.length(moves[:, 1:] - moves[:, :-1] * (pause[1:] / pause[:-1]))
    jolts = (surprise > 1) | (pause[1:] > 5 * pause[:-1])
    return np.concatenate((jolts[:1] if len(jolts) else [True], jolts))


def _best_chain(
    heads: Fixes, tails: Fixes, worth: Floats, entry: Floats, exit: Floats
) -> list[int]:
    """The stretches that are worth most together. Joining or leaving one may cost a toll."""
    starts, ends = _plain(heads), _plain(tails)
    scores: list[float] = []
    links: list[int] = []
    ranking: list[tuple[float, int]] = []
    for index, (gain, toll_in, toll_out) in enumerate(np.array([worth, entry, exit]).T.tolist()):
        time, place, altitude, thinness, coarse = starts[index]
        best, link = -toll_in, -1
        rivals = [(scores[-1], index - 1)] if index else []
        rivals += [(score - toll_in, other) for score, other in reversed(ranking)]
        for score, other in rivals:
            if score <= best:
                continue
            then, there, height, thin, rough = ends[other]
            seconds, metres = time - then, math.dist(place, there)
            if not _possible(
                seconds, metres, altitude - height, (thinness * thin) ** 0.5, coarse or rough
            ):
                silent = other == index - 1 and seconds > FRESH_START_AFTER
                score = score - FRESH_START if silent else -math.inf
            if score > best:
                best, link = score, other
        scores.append(best + gain)
        links.append(link)
        bisect.insort(ranking, (best + gain - toll_out, index))
        del ranking[:-_RIVALS]
    chain = [max(ranking, key=lambda pair: (pair[0], -pair[1]))[1]]
    while links[chain[-1]] >= 0:
        chain.append(links[chain[-1]])
    return chain


def _plain(fixes: Fixes) -> list[tuple[float, list[float], float, float, bool]]:
    thinness = physics.thinness(fixes.altitude)
    columns = (fixes.time, fixes.globe.T, fixes.altitude, thinness, fixes.coarse())
    return list(zip(*(column.tolist() for column in columns), strict=True))

"""How fast a payload falls. A rate is the one that it would have in standard air at sea level."""

from itertools import product
from typing import NamedTuple

import numpy as np

from skyloft.flights import physics
from skyloft.flights.model.fixes import MINUTE, Fixes
from skyloft.flights.physics import Floats, Indexes
from skyloft.flights.prediction.climate import EDGES, LAYER, MIDDLES, Climate


class _Case(NamedTuple):
    size: float
    chance: float


# A payload takes about this many seconds after the burst to reach its terminal speed.
ACCELERATING = 15
# The rate is measured in slices of the fall that are this many metres deep.
SLICE = 700
# In thin air a canopy hardly fills, so the rate there is usually higher, by this share.
SLACK_CANOPY = np.interp(MIDDLES, [0, 10_000, 40_000], [0, 0.01, 0.16])
# How much flights differ: in their whole rate, in its trend for each metre, and in how much they
# show of the slack canopy and of the season's air. All are shares.
SPREADS = 0.7, 0.004e-3, 0.7, 0.4
# A parachute sways, tangles and frees itself. These are the shares by which the rate wanders,
# each with the metres that it lasts for.
WANDERING = (0.08, 6_000), (0.05, 1_200)
# Some falls wander more than others, by these multiples.
UNSTEADINESS = _Case(0.1, 0.02), _Case(0.3, 0.1), _Case(0.6, 0.3), _Case(1, 0.4), _Case(2, 0.18)
# In any slice the rate may change for good, by about this share: a canopy opens, or latex tears.
JUMP = _Case(0.3, 0.01)
# Packets that are timed on arrival can be late, in seconds: all by a little, or one by much.
JITTER, DELAY = (_Case(1, 0.8), _Case(8, 0.2)), _Case(20, 0.02)
# The likely error of an expected rate, as a share, and of one learnt down to each altitude.
EXPECTED_ERROR = 0.25
LEARNT_ERROR = [0, 20_000], [0.05, 0.09]

# The height that would take as long to fall through in sea-level air.
_EQUIVALENT = np.append(0, (LAYER / physics.thinness(MIDDLES)).cumsum())


class Fall(NamedTuple):
    """The rate in each layer, and its likely error as a share."""

    rates: Floats
    error: float

    @classmethod
    def expected(cls, rate: float) -> "Fall":
        return cls(np.full(len(MIDDLES), rate), EXPECTED_ERROR)

    def speed(self, altitude: Floats | float) -> Floats:
        return np.interp(altitude, MIDDLES, self.rates) * physics.thinness(altitude)


def learn(descent: Fixes, expected: float) -> Fall:
    """`descent` begins at the burst, or where the fall was first heard."""
    middles, seconds, rates = _slices(descent[descent.later(0, ACCELERATING) :])
    if not len(rates):
        # The first step may hold the end of the climb as well, so it may well look too slow.
        _, seconds, rates = _slices(descent[np.array([0, -1])])
        rate, worth = rates.sum(), min(seconds.sum() / MINUTE, 0.5)
        return Fall.expected(max(rate, worth * rate + (1 - worth) * expected))
    air = np.log(Climate.at_end_of(descent).thinness() / physics.thinness(MIDDLES))
    usual = np.log(expected) + SLACK_CANOPY + air
    shapes = np.array([np.ones(len(MIDDLES)), MIDDLES, SLACK_CANOPY, air]).T * SPREADS
    layers = np.minimum(MIDDLES.searchsorted(middles), len(MIDDLES) - 1)
    unusual = _regress(layers, seconds, np.log(rates) - usual[layers], shapes)
    learnt = np.interp(descent.altitude[-1], *LEARNT_ERROR)
    error = np.hypot(learnt, EXPECTED_ERROR * np.exp(-seconds.sum() / MINUTE))
    return Fall(np.exp(usual + unusual), float(error))


def _slices(descent: Fixes) -> tuple[Floats, Floats, Floats]:
    """Each slice's middle, the seconds that it took, and the rate in it."""
    lowest = np.minimum.accumulate(descent.altitude)
    starts = np.unique((lowest - lowest[-1]) // SLICE, return_index=True)[1][::-1]
    ends = np.append(starts, len(descent) - 1)
    fallen = -np.diff(np.interp(lowest[ends], EDGES, _EQUIVALENT))
    middles = (lowest[ends][1:] + lowest[ends][:-1]) / 2
    seconds = np.diff(descent.time[ends])
    real = (fallen > 0) & (seconds > 0)
    return middles[real], seconds[real], fallen[real] / seconds[real]


def _regress(layers: Indexes, seconds: Floats, surprise: Floats, shapes: Floats) -> Floats:
    """How unusual the logarithm of the rate is in every layer, from its `surprise` in some.

    This is Gaussian-process regression. What follows one of the `shapes` lasts to the ground, and
    what wanders fades. Each kind of fall, with each mishap or none, counts by how well it explains
    the slices.
    """
    lasting = shapes @ shapes[layers].T
    apart = abs(MIDDLES[:, None] - MIDDLES[layers])
    wandering = np.sum([size**2 * np.exp(-apart / metres) for size, metres in WANDERING], axis=0)
    # A late fix makes one slice look slow and the next one fast, by a share of their time. That
    # time is taken halfway between what was measured and what was due.
    lasted = seconds * np.exp((surprise - np.median(surprise)) / 2)
    timing = np.diff(np.eye(len(layers) + 1), axis=0) / lasted[:, None]
    # A column for each mishap: a jump from some slice downwards, one very late fix, and none.
    jumps = JUMP.size * (MIDDLES[layers] >= MIDDLES[:, None])
    mishaps = np.column_stack((jumps[layers], DELAY.size * timing, np.zeros(len(layers))))
    chances = np.repeat([JUMP.chance, DELAY.chance, 1], [len(layers), len(layers) + 1, 1])
    answers, odds = [], []
    for unsteady, jitter in product(UNSTEADINESS, JITTER):
        among = lasting[layers] + unsteady.size**2 * wandering[layers]
        among += jitter.size**2 * timing @ timing.T
        inverse = np.linalg.inv(among)
        sureness = 1 + (mishaps * (inverse @ mishaps)).sum(axis=0)
        amounts = surprise @ inverse @ mishaps / sureness
        misfit = surprise @ inverse @ surprise - amounts**2 * sureness
        misfit += np.linalg.slogdet(among)[1] + np.log(sureness)
        each = np.log(chances * unsteady.chance * jitter.chance) - misfit / 2
        odds.append(np.logaddexp.reduce(each))
        amounts *= np.exp(each - odds[-1])
        rest = inverse @ (surprise - mishaps @ amounts)
        answers.append([rest, unsteady.size**2 * rest, amounts[: len(layers)]])
    mean = np.average(answers, axis=0, weights=np.exp(np.array(odds) - max(odds)))
    return np.asarray((lasting * mean[0] + wandering * mean[1] + jumps * mean[2]).sum(axis=1))

"""Flying the rest of a flight through its own winds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skyloft.flights import physics
from skyloft.flights.model import Course
from skyloft.flights.model.fixes import HIGH_GROUND, MINUTE, Fixes
from skyloft.flights.physics import Floats, Vectors
from skyloft.flights.prediction import fall, winds
from skyloft.flights.prediction.climate import EDGES, MIDDLES
from skyloft.flights.prediction.fall import Fall
from skyloft.flights.prediction.winds import Winds
from skyloft.flights.records import Expectation, NoPrediction, Phase, Place, Prediction
from skyloft.times import to_datetime

# In metres: the climb that has to be heard, of a balloon that was not heard to leave the ground.
SOUNDED = 500
# In metres a second. A balloon that climbs more slowly than this is filled to float.
FLOATER_CLIMB = 1.5
# In metres: how much higher an overdue balloon goes, and the likely error of an expected burst.
OVERDUE, BURST_ERROR = 1_000, 3_500
# In metres: the ground when nothing is known of it, and its likely error then.
GROUND, GROUND_ERROR = 150, 300
# Errors in the wind are alike over this many metres of altitude, and cancel over more.
ALIKE = 4_000
# The radius that holds four landings in five, in root-mean-square misses of a round scatter.
FOUR_IN_FIVE = 1.27
LEAST_RADIUS = 30
PATH_STEPS = 80


class _Ground(NamedTuple):
    altitude: float
    error: float


class _Leg(NamedTuple):
    """The layers that are passed: the altitude at the end of each, and the time and drift in it."""

    altitude: Floats
    seconds: Floats
    drift: Vectors
    #: The likely miss that the winds' errors cause.
    error: float


def predict(course: Course, expectation: Expectation, sites: Sequence[Place] = ()) -> Prediction:
    """`sites` are places where the payload has been on the ground, on this flight or others."""
    fixes, story = course
    if story.phase is Phase.GROUND:
        raise NoPrediction("it is on the ground, and has not been heard to lift off")
    if story.phase is Phase.FLOATING:
        raise NoPrediction("it is floating, and nothing says when it will come down")
    if story.phase is Phase.LANDED:
        at = story.landing or fixes.place(story.down)
        return Prediction(at.time, at.latitude, at.longitude, at.altitude, LEAST_RADIUS, None, [at])
    ground = _ground(course, sites)
    if story.phase is Phase.ASCENDING and not _seems_to_fall(fixes):
        if (
            not (story.launch and story.up)
            and fixes.altitude[-1] - fixes.altitude[story.up] < SOUNDED
        ):
            raise NoPrediction(
                f"too little data: less than {SOUNDED} m of its climb has been heard"
            )
        return _going_up(fixes[story.up :], expectation, ground)
    descent = fixes[-2:] if story.phase is Phase.ASCENDING else fixes[story.top :]
    wind = winds.estimate(fixes[story.up : story.peak + 1], descent)
    return _fly(fixes, None, wind, fall.learn(descent, expectation.descent_rate), ground)


def _seems_to_fall(fixes: Fixes) -> bool:
    """One low fix settles no burst. But if fixes are far apart, it is the best guess there is."""
    if len(fixes) < 3 or fixes.time[-1] - fixes.time[-2] < MINUTE / 2:
        return False
    rate = -fixes.rate(-2, -1) / physics.thinness(fixes.altitude[-1])
    return bool(fixes.altitude[-2] - fixes.altitude[-1] > SOUNDED / 2 and rate < 15)


def _going_up(ascent: Fixes, expectation: Expectation, ground: _Ground) -> Prediction:
    last = len(ascent) - 1
    now = float(ascent.altitude[last])
    rate = ascent.rate(max(ascent.earlier(last, 20 * MINUTE), min(1, last - 1)), last)
    if rate < FLOATER_CLIMB and (rate <= 0 or expectation == Expectation()):
        raise NoPrediction("it is climbing as slowly as a floater, and no burst is expected of it")
    wind, parachute = winds.estimate(ascent, None), Fall.expected(expectation.descent_rate)
    top = min(max(expectation.burst_altitude, now + OVERDUE / 2), EDGES[-1])
    climb = _leg(now, top, lambda altitude: np.full(len(altitude), rate), wind)
    # A burst that is higher or lower than expected adds or saves time in the wind up there.
    stay = min(BURST_ERROR, top - now + OVERDUE) * (1 / rate + 1 / parachute.speed(top))
    aloft = np.hypot(
        abs(np.interp(top, MIDDLES, wind.velocity)), np.interp(top, MIDDLES, wind.error)
    )
    climb = climb._replace(error=float(np.hypot(climb.error, stay * aloft)))
    prediction = _fly(ascent, climb, wind, parachute, ground)
    return replace(prediction, if_burst_now=_fly(ascent, None, wind, parachute, ground))


def _ground(course: Course, sites: Sequence[Place]) -> _Ground:
    """As high as the nearest known site, and less surely the further away that is."""
    fixes, story = course
    first, now = float(fixes.altitude[: story.peak + 1].min()), float(fixes.altitude[-1])
    ground = _Ground(
        min(GROUND if first < 1_000 or first > HIGH_GROUND else first / 3, first), GROUND_ERROR
    )
    if sites:
        globe = physics.on_globe(*np.array([(site.latitude, site.longitude) for site in sites]).T)
        away = physics.length(globe - fixes.globe[:, -1:])
        if (metres := float(away.min())) < 500_000:
            height = sites[int(away.argmin())].altitude or 0
            ground = _Ground(
                height, min(30 + (50 + height / 4) * metres / 50_000, 2 * GROUND_ERROR)
            )
    # While it still falls the ground is below it, however high the launch site was.
    beneath = max(now - ground.error / 2, min(now - 1, 0))
    return ground._replace(altitude=min(ground.altitude, beneath))


def _leg(start: float, end: float, speed: Callable[[Floats], Floats], wind: Winds) -> _Leg:
    between = EDGES[(min(start, end) < EDGES) & (max(start, end) > EDGES)]
    edges = np.concatenate(([start], between if end > start else between[::-1], [end]))
    middles = (edges[1:] + edges[:-1]) / 2
    seconds = abs(np.diff(edges)) / speed(middles)
    layer = np.clip(EDGES.searchsorted(middles) - 1, 0, len(MIDDLES) - 1)
    spread = seconds * wind.error[layer]
    error = spread.sum() * np.sqrt(0.3 + 0.7 / (1 + abs(end - start) / ALIKE))
    return _Leg(edges[1:], seconds, seconds * wind.velocity[layer], float(error))


def _fly(
    fixes: Fixes, climb: _Leg | None, wind: Winds, parachute: Fall, ground: _Ground
) -> Prediction:
    top = float((climb or fixes).altitude[-1])
    drop = _leg(top, ground.altitude, parachute.speed, wind)
    legs = [climb, drop] if climb else [drop]
    time = fixes.time[-1] + np.concatenate([[0], *(leg.seconds for leg in legs)]).cumsum()
    altitude = np.concatenate([fixes.altitude[-1:], *(leg.altitude for leg in legs)])
    drift = np.concatenate([leg.drift for leg in legs])
    latitude, longitude = physics.travel(fixes.latitude[-1], fixes.longitude[-1], drift)

    def place(index: int) -> Place:
        where = round(float(latitude[index]), 6), round(float(longitude[index]), 6)
        return Place(to_datetime(1000 * round(time[index])), *where, round(altitude[index]))

    burst = len(climb.altitude) if climb else 0
    steps = {*np.linspace(0, len(time) - 1, PATH_STEPS).round().astype(int).tolist(), burst}
    path = [place(index) for index in sorted(steps)]
    low = abs(drop.drift[-5:].sum()) / max(drop.seconds[-5:].sum(), 1e-3) + winds.CHANGE[0]
    sinking = float(parachute.speed(ground.altitude))
    errors = [
        sum(leg.error for leg in legs),  # Both legs pass through the same unknown winds.
        abs(drop.drift.sum()) * parachute.error,
        min(ground.error, top - ground.altitude + ground.error / 2) * low / sinking,
    ]
    end = path[-1]
    return Prediction(
        end.time,
        end.latitude,
        end.longitude,
        end.altitude,
        radius=round(max(FOUR_IN_FIVE * float(np.linalg.norm(errors)), LEAST_RADIUS)),
        descent_rate=round(float(parachute.speed(0)), 2),
        path=path,
        burst=place(burst) if climb else None,
    )

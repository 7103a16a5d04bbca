"""The model's steps in order: clean, divide, find the events, and measure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from skyloft.flights import addresses, physics
from skyloft.flights.model import cleaning, dividing, events, rates, reach
from skyloft.flights.model.bounds import Bound, ranges
from skyloft.flights.model.cleaning import Fault, Verdicts
from skyloft.flights.model.dividing import LAUNCH_DAY, Part
from skyloft.flights.model.fixes import Fixes, nearest, plain
from skyloft.flights.physics import Floats, Indexes, Mask
from skyloft.flights.records import Flight, Phase, Place
from skyloft.times import to_datetime


class Course(NamedTuple):
    """A flight's good fixes and what happened among them, which is what a prediction needs."""

    fixes: Fixes
    story: events.Story

    def sites(self) -> list[Place]:
        """The places where the payload is known to have been on the ground."""
        fixes, story = self
        ends = [story.up] if story.up or story.phase is Phase.GROUND else []
        return [fixes.place(end) for end in ends + [story.down] * (story.phase is Phase.LANDED)]


@dataclass
class Analysis:
    """Each array has an entry for every transmission. `courses` go with `flights`."""

    kept: Mask
    left_out: Verdicts
    ascent_rate: Floats
    flights: list[Flight] = field(default_factory=list)
    courses: list[Course] = field(default_factory=list)


def analyse(
    time: Indexes,
    latitude: Floats,
    longitude: Floats,
    altitude: Floats,
    bounds: Sequence[Bound] = (),
    *,
    count: Floats | None = None,
    payload: str = "",
) -> Analysis:
    """`time` is in Unix milliseconds, in order. What a transmission lacks is NaN."""
    size = len(time)
    count = np.zeros(size) if count is None else count
    globe = physics.on_globe(latitude, longitude)
    heard = Fixes(time / 1000, latitude, longitude, altitude, count, globe)
    twin = _twins(heard)
    distinct = (twin == np.arange(size)) & ~np.isnan(latitude)
    verdicts, good, fixes = _clean(heard, distinct)
    kept = ~np.isnan(latitude) & (verdicts[twin] == 0)
    analysis = Analysis(kept, verdicts[twin], np.full(size, np.nan))
    if not len(good):
        return analysis

    parts, analysis.courses = _courses(fixes, bounds)
    flown = list(zip(parts, analysis.courses, strict=True))
    corners = [part.first + corner for part, course in flown for corner in course.story.corners()]
    smoothed = rates.smooth(fixes, [part.first for part in parts], corners)
    analysis.ascent_rate[good] = np.where(np.isnan(altitude[good]), np.nan, smoothed.ascent)
    analysis.ascent_rate = analysis.ascent_rate[twin]

    owner = nearest(fixes.time, heard.time)
    for part, course in flown:
        span = _span(heard, good, owner, part)
        heading = rates.heading(fixes, int(smoothed.since[part.last]), part.last)
        motion = analysis.ascent_rate[good[part.last]], smoothed.speed[part.last], heading
        points = kept[span] & distinct[span]
        analysis.flights.append(_flight(payload, heard[span], points, course, motion))
    return analysis


def _courses(fixes: Fixes, bounds: Sequence[Bound]) -> tuple[list[Part], list[Course]]:
    sure = fixes[: events.settled(fixes)]
    parts = dividing.divide(sure, [])
    if chosen := ranges(sure, parts, bounds):
        parts = dividing.divide(sure, chosen)
    stories = [events.tell(sure[p.first : p.last + 1], p.shifted(-p.first).air) for p in parts]
    if parts[-1].last == len(sure) - 1:
        parts[-1] = parts[-1]._replace(last=len(fixes) - 1)
    pairs = zip(parts, stories, strict=True)
    return parts, [Course(fixes[part.first : part.last + 1], story) for part, story in pairs]


def _span(heard: Fixes, good: Indexes, owner: Indexes, part: Part) -> slice:
    """A flight's transmissions. One with no good fix goes with `owner`, the nearest in time."""
    first, last = good[part.first], good[part.last]
    day = heard.time.searchsorted([heard.time[first] - LAUNCH_DAY, heard.time[last] + LAUNCH_DAY])
    owned = owner.searchsorted([part.first, part.last + 1])
    return slice(min(max(day[0], owned[0]), first), max(min(day[1], owned[1]), last + 1))


def _twins(heard: Fixes) -> Indexes:
    """For each transmission, the first of those next to it that have its time and position."""
    same = (np.diff(heard.time) == 0) & (np.diff(heard.latitude) == 0)
    same &= (np.diff(heard.longitude) == 0) & (np.diff(np.nan_to_num(heard.altitude)) == 0)
    index = np.arange(len(heard))
    index[1:][same] = 0
    return np.maximum.accumulate(index)


def _clean(heard: Fixes, distinct: Mask) -> tuple[Verdicts, Indexes, Fixes]:
    """Every verdict, and the fixes that the flights are worked out from, with their indexes.

    Fixes with no altitude are only checked against the others, unless there are no others that day.
    """
    flat = distinct & np.isnan(heard.altitude)
    whole = (distinct & cleaning.believable(heard.altitude)).nonzero()[0]
    if len(whole) and flat.any():
        near = whole[nearest(heard.time[whole], heard.time)]
        flat &= abs(heard.time[near] - heard.time) < LAUNCH_DAY
    else:
        flat[:] = False
    index = (distinct & ~flat).nonzero()[0]
    fixes = heard[index]
    np.nan_to_num(fixes.altitude, copy=False)
    verdicts = np.zeros(len(heard), np.uint8)
    verdicts[index] = faults = cleaning.judge(fixes)
    good = index[faults == 0]
    if len(good) and (rest := flat.nonzero()[0]).size:
        near = good[nearest(heard.time[good], heard.time[rest])]
        allowed = reach.SIDEWAYS + reach.WIND * abs(heard.time[near] - heard.time[rest])
        verdicts[rest[heard.apart(rest, near) > allowed]] = Fault.POSITION
    return verdicts, good, fixes[faults == 0] if len(good) < len(index) else fixes


def _flight(
    payload: str,
    heard: Fixes,
    points: Mask,
    course: Course,
    motion: tuple[float, float, float | None],
) -> Flight:
    fixes, story = course
    index = points.nonzero()[0]
    start, last = heard.place(int(index[0])).time, heard.place(int(index[-1]))
    return Flight(
        start=start,
        end=last.time,
        payload=payload,
        address=addresses.address(start),
        name=None,
        phase=story.phase,
        launch=story.launch,
        burst=story.burst,
        landing=story.landing,
        last=last,
        highest=plain(np.fmax.reduce(heard.altitude[index])),
        ascent_rate=plain(round(motion[0], 2)),
        speed=plain(round(motion[1], 2)),
        heading=motion[2],
        distance=rates.distance(fixes[story.up : None if story.phase.aloft else story.down + 1]),
        points=len(index),
        since=to_datetime(heard.time[0] * 1000),
        until=to_datetime(heard.time[-1] * 1000),
    )

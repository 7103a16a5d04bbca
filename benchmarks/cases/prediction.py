"""Landing prediction, against a plain predictor; `FLIGHTS=folder` adds real flights"""

import os
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.bench import Bench, command
from skyloft.flights import physics
from skyloft.flights.archive import Archive
from skyloft.flights.model import Course, analyse
from skyloft.flights.model.fixes import Fixes
from skyloft.flights.physics import Floats
from skyloft.flights.prediction import predict
from skyloft.flights.records import Expectation, NoPrediction
from skyloft.flights.simulation import simulate
from skyloft.operations.deploying import deploy

HEIGHTS = (20_000, 15_000, 10_000, 5_000)


class Score(NamedTuple):
    """The misses in metres, at the lowest point of the descent that was heard."""

    ours: float
    plain: float
    radius: float


def plain(course: Course, floor: float) -> tuple[float, float]:
    """Falls through the ascent's winds, at the last four minutes' rate scaled by air density."""
    fixes, story = course
    last = len(fixes) - 1
    first = min(max(fixes.earlier(last, 240), story.top), last - 1)
    rate = -fixes.rate(first, last) / physics.thinness(fixes.altitude[[first, last]].mean())
    up = fixes[story.up + 1 : story.peak + 1]
    up = up[np.diff(np.maximum.accumulate(up.altitude), prepend=-np.inf) > 0]
    wind = physics.steps(up.latitude, up.longitude) / np.maximum(np.diff(up.time), 1)
    edges = np.linspace(fixes.altitude[last], floor, 2_000)
    middles = (edges[1:] + edges[:-1]) / 2
    layer = np.clip(up.altitude.searchsorted(middles) - 1, 0, len(wind) - 1)
    moves = wind[layer] * -np.diff(edges) / (rate * physics.thinness(middles))
    north, east = physics.travel(fixes.latitude[last], fixes.longitude[last], moves)
    return north[-1], east[-1]


def score(whole: Course, height: float) -> Score | None:
    """From the first fix below this height. None if the flight was not heard well enough."""
    fixes, story = whole
    heard = story.down - bool(fixes.time[story.down] - fixes.time[story.down - 1] > 300)
    below = story.top + int((fixes.altitude[story.top : heard + 1] <= height).argmax())
    if not story.up + 2 < story.peak <= story.top < below < heard:
        return None
    so_far: Fixes = fixes[: below + 1]
    time = (so_far.time * 1000).astype(np.int64)
    course = analyse(time, so_far.latitude, so_far.longitude, so_far.altitude).courses[-1]
    try:
        prediction = predict(course, Expectation(), course.sites())
    except NoPrediction:
        return None
    floor = fixes.altitude[heard]
    path: Floats = np.array(
        [(p.altitude, p.latitude, p.longitude) for p in prediction.path[::-1]]
    ).T
    ours = np.interp(floor, path[0], path[1]), np.interp(floor, path[0], path[2])
    truth = fixes.latitude[heard], fixes.longitude[heard]
    misses = (abs(physics.steps(*np.array([p, truth]).T)[0]) for p in (ours, plain(course, floor)))
    return Score(next(misses), next(misses), prediction.radius)


def simulated(count: int) -> Iterator[Course]:
    for seed in range(count):
        flown = simulate(seed, interval=(5, 20, 60)[seed % 3], latitude=30 + seed % 25)
        yield analyse(flown.time, flown.latitude, flown.longitude, flown.altitude).courses[0]


def real(bench: Bench, file: Path) -> Course:
    with bench.databases() as settings, Archive(settings) as archive:
        deploy(settings, checked=False)
        name = ("--payload", "FLIGHT") if file.suffix.lower() == ".csv" else ()
        command(settings, "ingest", file, "--callsign", "BENCH", *name)
        longest = max(archive.flights(), key=lambda flight: flight.points)
        return archive.history(longest.payload).course(longest)


def report(bench: Bench, what: str, courses: list[Course], aims: bool = True) -> None:
    every: list[Score] = []
    for height in HEIGHTS:
        if scores := [found for course in courses if (found := score(course, height))]:
            ours, theirs, _ = (statistics.median(each) for each in zip(*scores, strict=True))
            figures = f"{ours / 1000:.1f} km | {theirs / 1000:.1f} km | {theirs / ours:.2f}x"
            aim = "2x, floor 1.18x" if aims else ""
            print(f"| Median miss from {height // 1000} km, {what} | {figures} | {aim} |")
            every += scores
    if every and aims:
        gain = statistics.geometric_mean(each.plain / each.ours for each in every)
        bench.report(f"Plain miss over ours, geometric mean, {what}", gain, "x", "2x, floor 1.18x")
        inside = [each.ours <= each.radius for each in every]
        bench.report(f"Inside the radius, {what}", 100 * statistics.fmean(inside), "%", "80 %")


def run(bench: Bench) -> None:
    if bench.scale > 1:
        return
    report(bench, "150 simulated flights", list(simulated(150)))
    if folder := os.environ.get("FLIGHTS"):
        files = sorted(path for path in Path(folder).iterdir() if path.is_file())
        courses = [real(bench, file) for file in files]
        for file, course in zip(files, courses, strict=True):
            report(bench, file.name, [course], aims=False)
        report(bench, f"{len(courses)} real flights", courses)

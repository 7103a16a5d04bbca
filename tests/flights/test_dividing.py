"""Which fixes make one flight, and which events are known."""

import numpy as np
import pytest

from skyloft.flights.model import Bound
from skyloft.flights.records import Phase
from skyloft.flights.simulation import simulate
from skyloft.times import to_milliseconds
from tests.flights.damage import analysed, ordered, rows

HOUR = 3_600_000
FLOWN = simulate(1, interval=10, burst_altitude=30_000)
TRACK = rows(FLOWN)
TOP = int(TRACK[:, 3].argmax())
UP, DOWN = TRACK[: TOP + 1], TRACK[TOP + 1 :]


def standing(start, latitude, longitude, altitude=40, count=20):
    noise = np.random.default_rng(0).normal(0, [2e-5, 2e-5, 2], (count, 3))
    place = noise + np.array([latitude, longitude, altitude])
    return np.column_stack((start + np.arange(count) * 10_000, place, np.zeros(count)))


def driving(start, origin, destination, count=300):
    way = np.linspace(origin[:3], destination[:3], count)
    way[:, 2] += 250 * np.sin(np.linspace(0, 3 * np.pi, count)) ** 2
    return np.column_stack((start + np.arange(count) * 10_000, way, np.zeros(count)))


def later(track, milliseconds):
    return track + np.array([milliseconds, 0, 0, 0, 0])


def stories(*tracks, bounds=()):
    """Each flight's phase, and which of launch, burst and landing are known."""
    return [
        (
            f.phase,
            "".join(x for x, e in zip("LBD", (f.launch, f.burst, f.landing), strict=True) if e),
        )
        for f in analysed(ordered(*tracks), bounds).flights
    ]


@pytest.mark.parametrize(
    ("heard", "story"),
    [
        (TRACK[:50], (Phase.GROUND, "")),
        (UP[UP[:, 3] > 9_000], (Phase.ASCENDING, "")),
        (TRACK[int((TRACK[:, 3] > 9_000).argmax()) :], (Phase.LANDED, "BD")),
        (DOWN[5:], (Phase.LANDED, "D")),
        (TRACK[TRACK[:, 3] < 24_000], (Phase.LANDED, "LD")),
        (np.vstack((TRACK[:10], UP[UP[:, 3] > 2_000], DOWN)), (Phase.LANDED, "BD")),
        (np.vstack((UP, DOWN[DOWN[:, 3] > 700])), (Phase.DESCENDING, "LB")),
        (np.vstack((UP[UP[:, 3] < 20_000], TRACK[-30:])), (Phase.LANDED, "L")),
        (np.vstack((UP, DOWN[DOWN[:, 3] > 9_000], TRACK[-1:])), (Phase.LANDED, "LB")),
    ],
)
def test_an_event_that_was_not_heard_is_unknown(heard, story):
    assert stories(heard) == [story]


def test_three_sentences_hours_apart_can_be_one_flight():
    fixes = [
        [0, 40.1, 5.1, 900, 0],
        [1.4 * HOUR, 40.2, 5.6, 26_000, 0],
        [4 * HOUR, 40.3, 6, 650, 0],
    ]
    assert stories(np.array(fixes)) == [(Phase.LANDED, "")]


@pytest.mark.parametrize("hours", [0.5, 4, 60])
@pytest.mark.parametrize("count", [1, 20])
def test_a_payload_that_is_found_later_landed_there(hours, count):
    found = standing(TRACK[-1, 0] + hours * HOUR, *TRACK[-1, 1:4], count)
    [flight] = analysed(ordered(UP, DOWN[DOWN[:, 3] > 700], found)).flights
    assert (flight.phase, flight.landing.latitude) == (Phase.LANDED, found[0, 1])
    assert abs(flight.landing.time - FLOWN.landing.time).total_seconds() < 40


def test_a_bench_test_is_no_part_of_the_flight():
    bench = standing(TRACK[0, 0] - HOUR, 52.6, 0.2)
    assert stories(bench) == [(Phase.GROUND, "")]
    analysis = analysed(ordered(bench, TRACK))
    assert analysis.kept.all()
    assert analysis.flights == analysed(TRACK).flights


def test_the_drives_to_the_launch_and_home_again_are_no_flights():
    home = [52.6, 0.2, 90]
    there = driving(TRACK[0, 0] - 3_010_000, home, TRACK[0, 1:])
    back = driving(TRACK[-1, 0] + 10_000, TRACK[-1, 1:], home, 900)
    assert stories(there) == [(Phase.GROUND, "")]
    [flight], [alone] = analysed(ordered(there, TRACK, back)).flights, analysed(TRACK).flights
    assert (flight.launch, flight.landing) == (alone.launch, alone.landing)
    assert flight.distance == pytest.approx(alone.distance, rel=0.001)
    assert (alone.start - flight.start).total_seconds() < 300


def test_switching_on_elsewhere_the_next_day_is_not_the_same_flight():
    bench = standing(TRACK[-1, 0] + 21 * HOUR, 50.5, -1, 600)
    assert stories(TRACK, bench) == [(Phase.LANDED, "LBD"), (Phase.GROUND, "")]


@pytest.mark.parametrize("pause", [0.003, 1, 30])
def test_a_payload_that_is_sent_up_again_from_where_it_fell_flew_twice(pause):
    where = dict(zip(("latitude", "longitude", "ground"), TRACK[-1, 1:4], strict=True))
    again = rows(simulate(2, interval=10, **where))
    again = later(again, TRACK[-1, 0] - again[0, 0] + pause * HOUR)
    assert stories(TRACK, again) == [(Phase.LANDED, "LBD")] * 2


@pytest.mark.parametrize("hours", [4, 24, 240])
def test_the_very_same_track_again_is_a_second_flight(hours):
    assert stories(TRACK, later(TRACK, hours * HOUR)) == [(Phase.LANDED, "LBD")] * 2


@pytest.mark.parametrize("lost_at", [TOP - 100, TOP + 60])
def test_a_flight_that_was_lost_does_not_go_on_in_the_next(lost_at):
    second = later(rows(simulate(2, interval=10)), 5 * HOUR)
    second = second[int((second[:, 3] > 5_000).argmax()) :]
    assert [story for _, story in stories(TRACK[:lost_at], second)][1:] == ["BD"]


def test_a_floater_circles_the_globe_and_sleeps_through_the_nights():
    time = np.arange(0, 30 * 24 * HOUR, 600_000)
    time = time[(time % (24 * HOUR) < 8 * HOUR) & ((time < 200 * HOUR) | (time > 400 * HOUR))]
    days = time / 24 / HOUR
    altitude = np.minimum(100 + time / 1_000 * 1.1, 12_400 + 300 * np.sin(days * 6.3)).round(-1)
    longitude = (days * 35 + 180) % 360 - 180
    analysis = analysed(np.column_stack((time, 45 + 9 * np.sin(days / 2), longitude, altitude)))
    [flight] = analysis.flights
    assert analysis.kept.all()
    assert (flight.phase, flight.burst, flight.launch.altitude) == (Phase.FLOATING, None, 100)
    assert flight.distance > 55_000_000


def test_a_floater_bursts_where_its_fall_begins():
    flown = simulate(3, interval=20, float_for=20_000)
    track = rows(flown)
    before = track[track[:, 0] < to_milliseconds(flown.burst.time)]
    for size in range(len(before) - 900, len(before), 37):
        assert stories(before[:size]) == [(Phase.FLOATING, "L")]
    [flight] = analysed(track).flights
    assert abs(flight.burst.time - flown.burst.time).total_seconds() <= 40


def test_bounds_cut_join_and_can_be_undone():
    top, end = int(UP[-1, 0]), int(TRACK[-1, 0])
    cut = Bound(top - HOUR, end=top)
    assert stories(TRACK, bounds=[cut]) == [(Phase.ASCENDING, "L"), (Phase.LANDED, "D")]
    assert stories(TRACK, bounds=[cut, Bound(top - HOUR)]) == [(Phase.LANDED, "LBD")]
    assert len(stories(TRACK, later(TRACK, 9 * HOUR), bounds=[Bound(top, end=end + 9 * HOUR)])) == 1

    trimmed = [Bound(top, start=int(TRACK[30, 0])), Bound(top, end=int(TRACK[-20, 0]))]
    [flight] = analysed(TRACK, trimmed).flights
    assert [to_milliseconds(t) for t in (flight.start, flight.end)] == [*TRACK[[30, -20], 0]]

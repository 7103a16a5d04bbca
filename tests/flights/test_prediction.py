"""Predicting the landings of simulated flights."""

import statistics
from dataclasses import replace

import numpy as np
import pytest

from skyloft.flights import physics
from skyloft.flights.prediction import predict
from skyloft.flights.records import Expectation, NoPrediction
from skyloft.flights.simulation import simulate
from tests.flights.damage import analysed, rows

FLOWN = simulate(1, burst_altitude=27_000, descent_rate=6, jet=35)


def predicted(track, **expected):
    course = analysed(track).courses[-1]
    return predict(course, Expectation(**expected), course.sites())


def miss(prediction, place):
    both = np.array([(p.latitude, p.longitude) for p in (prediction, place)])
    return abs(physics.steps(*both.T)[0])


def up_to(flown, altitude):
    return rows(flown)[: (flown.altitude > altitude).argmax()]


def down_to(flown, altitude):
    return rows(flown)[: len(flown.time) - (flown.altitude[::-1] > altitude).argmax()]


def test_it_closes_in_and_the_radius_holds_about_four_landings_in_five():
    flights = [simulate(seed, interval=20, longitude=179.5) for seed in range(40)]
    medians, inside = [], []
    for cut, height in ((up_to, 18_000), (down_to, 20_000), (down_to, 10_000), (down_to, 3_000)):
        found = [(predicted(cut(flown, height)), flown.landing) for flown in flights]
        medians.append(statistics.median(miss(*pair) for pair in found))
        inside += [miss(prediction, landing) < prediction.radius for prediction, landing in found]
    assert medians == sorted(medians, reverse=True) and medians[2] < 2_000
    assert 0.7 < np.mean(inside) < 0.92


def steady(rate):
    """A flight in one wind, with a fix every five seconds. `rate` is given the altitude."""
    height, fixes = 100.0, []
    while not fixes or height > 100:
        fixes.append([len(fixes) * 5_000, 45, 5 + len(fixes) * 0.001, height, 0])
        height += 25 if len(fixes) < 1_200 else -5 * rate(height) * physics.thinness(height)
    return np.array(fixes)


def fallen_to(track, altitude):
    return track[: 1_200 + (track[1_200:, 3] < altitude).argmax()]


@pytest.mark.parametrize("rate", [4, 6, 10])
def test_a_steady_fall_through_steady_winds_is_predicted_closely(rate):
    track = steady(lambda _: rate)
    prediction = predicted(fallen_to(track, 12_000))
    assert prediction.descent_rate == pytest.approx(rate, rel=0.02)
    assert prediction.time.timestamp() == pytest.approx(track[-1, 0] / 1000, abs=25)
    assert prediction.longitude == pytest.approx(track[-1, 2], abs=0.005)


def test_a_parachute_that_opens_late_is_soon_believed():
    track = steady(lambda altitude: 10 if altitude > 10_000 else 5)
    assert predicted(fallen_to(track, 8_500)).descent_rate == pytest.approx(5, rel=0.1)


def test_a_packet_that_is_timed_late_is_not_taken_for_a_slower_fall():
    track = fallen_to(steady(lambda _: 6), 9_000)[::12]
    track[-2, 0] += 25_000
    assert predicted(track).descent_rate == pytest.approx(6, rel=0.03)


def test_the_wait_for_an_unheard_lift_off_does_not_calm_the_lowest_wind():
    track = fallen_to(steady(lambda _: 6), 2_000)
    waited = np.vstack((track[0] - [600_000, 0, 0, 0, 0], track[60:]))
    assert miss(predicted(waited), predicted(track)) < 700


def test_the_path_leads_from_the_last_fix_to_the_landing():
    track = down_to(FLOWN, 15_000)
    prediction = predicted(track)
    first, *_, last = prediction.path
    assert [first.latitude, first.longitude, first.altitude] == [*track[-1, 1:4]]
    assert (last.time, last.latitude) == (prediction.time, prediction.latitude)
    assert prediction.path == sorted(prediction.path, key=lambda place: -place.altitude)
    assert (prediction.burst, prediction.if_burst_now) == (None, None)
    assert miss(predicted(track, descent_rate=12), prediction) < 150


def test_on_the_way_up_it_goes_by_what_is_expected():
    track = up_to(FLOWN, 20_000)
    usual, told = predicted(track), predicted(track, burst_altitude=27_000, descent_rate=6)
    assert (usual.burst.altitude, told.burst.altitude, told.descent_rate) == (30_000, 27_000, 6)
    assert told.if_burst_now.time < told.time < usual.time
    assert told.if_burst_now.radius < told.radius
    assert miss(told, FLOWN.landing) < told.radius
    assert predicted(track, burst_altitude=15_000).burst.altitude > track[-1, 3]


@pytest.mark.parametrize(("low", "high"), [(4_000, 9_000), (0, 6_000), (0, 28_000)])
def test_a_gap_in_the_ascent_widens_the_radius(low, high):
    track = down_to(FLOWN, 12_000)
    rising = np.arange(len(track)) <= track[:, 3].argmax()
    prediction = predicted(track[~(rising & (track[:, 3] > low) & (track[:, 3] < high))])
    assert max(miss(prediction, FLOWN.landing), predicted(track).radius) < prediction.radius


def test_there_is_a_wide_prediction_as_soon_as_it_lifts_off():
    assert 30_000 < predicted(up_to(FLOWN, 300)).radius < 150_000


def test_a_payload_that_has_landed_is_where_it_is():
    assert miss(predicted(rows(FLOWN)), FLOWN.landing) < 30


@pytest.mark.parametrize(
    ("track", "why"),
    [
        (rows(FLOWN)[:50], "on the ground"),
        (up_to(FLOWN, 2_000)[-9:], "too little data"),
        (up_to(FLOWN, 9_000)[-1:], "too little data"),
        (rows(simulate(2, float_for=9_000))[:2_200], "floating"),
        (up_to(simulate(2, ascent_rate=1, interval=60), 5_000), "floater"),
    ],
)
def test_it_says_why_there_is_no_prediction(track, why):
    with pytest.raises(NoPrediction, match=why):
        predicted(track)


def test_the_ground_is_never_above_a_payload_that_still_falls():
    flown = simulate(3, interval=10)
    high = replace(
        flown,
        altitude=np.where(flown.time < flown.time[300], flown.altitude.clip(1_500), flown.altitude),
    )
    prediction = predicted(down_to(high, 2_500)), predicted(rows(high)[: len(down_to(flown, 900))])
    assert prediction[0].altitude == 1_500 and prediction[1].altitude < 900

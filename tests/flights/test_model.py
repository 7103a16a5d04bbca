"""The flight model on simulated flights, whole and damaged."""

from datetime import timedelta

import numpy as np
import pytest

from skyloft.flights.model import REASONS
from skyloft.flights.records import Phase
from skyloft.flights.simulation import simulate
from skyloft.times import to_milliseconds
from tests.flights import damage
from tests.flights.damage import analysed, ordered, rows

FLOWN = simulate(1, burst_altitude=30_000, ascent_rate=5)


def events(flight):
    return flight.launch, flight.burst, flight.landing


def assert_true_events(flight, flown, seconds=15):
    for found, true in zip(events(flight), events(flown), strict=True):
        assert abs((found.time - true.time).total_seconds()) <= seconds
        assert abs(found.altitude - true.altitude) < 20 + 10 * seconds
        assert abs(found.latitude - true.latitude) < 0.01


def damaged(seed):
    rng = np.random.default_rng(seed)
    flown = simulate(
        seed,
        interval=rng.choice([2, 5, 15]),
        ground=rng.choice([5, 1_600]),
        longitude=rng.choice([0, 179.8]),
        jet=rng.uniform(0, 100),
    )
    track, times = rows(flown), [to_milliseconds(event.time) for event in events(flown)]
    for _ in range(2):
        track = damage.gap(track, rng, [*times, track[0, 0], track[-1, 0]])
    for glitch in rng.choice(damage.GLITCHES, 8):
        track = glitch(track, rng)
    return flown, track


def at_height(altitude, track=None):
    return int(((rows(FLOWN) if track is None else track)[:, 3] >= altitude).argmax())


@pytest.mark.parametrize("seed", range(60))
def test_a_damaged_flight_loses_just_its_wrong_fixes_and_keeps_its_events(seed):
    flown, track = damaged(seed)
    analysis = analysed(track)
    wrong = track[:, 4] == 1
    assert not analysis.kept[wrong].any()
    assert (~analysis.kept[~wrong]).sum() <= 1
    [flight] = analysis.flights
    assert flight.phase is Phase.LANDED
    lost_near_an_event = any(
        (abs(track[wrong, 0] - to_milliseconds(event.time)) < 30_000).any()
        for event in events(flown)
    )
    assert_true_events(flight, flown, 200 if lost_near_an_event else 20)


@pytest.mark.parametrize("seed", range(12))
def test_no_glitch_at_the_end_of_what_has_arrived_raises_an_event(seed):
    rng = np.random.default_rng(seed)
    flown = simulate(seed, interval=10)
    for size in rng.integers(30, len(flown.time), 15):
        sound = rows(flown)[:size]
        [before] = analysed(sound).flights
        for wrong in ([12.3, 77.1, 48_213], [*sound[-1, 1:3], sound[-1, 3] + 9_000]):
            [after] = analysed(np.vstack((sound, [sound[-1, 0] + 10_000, *wrong, 1]))).flights
            assert (after.phase, events(after), after.last) == (
                before.phase,
                events(before),
                before.last,
            )


@pytest.mark.parametrize("interval", [5, 30])
@pytest.mark.parametrize("error", [-300, 300, 700])
def test_nor_does_one_that_is_small_enough_to_be_possible(interval, error):
    sound = rows(simulate(6, interval=interval, float_for=3_000))
    for size in (seconds // interval for seconds in (60, 400, 2_000, 8_000)):
        [true] = analysed(sound[:size]).flights
        for age in range(1, 5):
            track = sound[:size].copy()
            track[max(size - age, 1), 3] += error
            [flight] = analysed(track).flights
            assert (flight.phase, events(flight)) == (true.phase, events(true))


def test_the_phases_come_in_order_and_each_event_soon_after_it_happens():
    track = rows(FLOWN)
    near = (np.searchsorted(track[:, 0], to_milliseconds(e.time)) for e in events(FLOWN))
    sizes = sorted({*range(1, len(track), 40), *(n + step for n in near for step in range(-2, 14))})
    seen = {}
    for size in sizes:
        [flight] = analysed(track[:size]).flights
        assert flight.phase not in list(seen)[:-1]
        seen.setdefault(flight.phase, flight)
    assert list(seen) == [Phase.GROUND, Phase.ASCENDING, Phase.DESCENDING, Phase.LANDED]
    for n, flight in enumerate(list(seen.values())[1:]):
        assert events(flight)[n] and not any(events(flight)[n + 1 :])
        assert timedelta(0) < flight.end - events(FLOWN)[n].time < timedelta(seconds=55)
    assert len({flight.address for flight in seen.values()}) == 1


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda row: [row[0], 12.3, 77.1, 48_213], "impossible position"),
        (lambda row: [*row[:3], 0], "impossible altitude"),
        (lambda row: [*row[:3], 99_999], "impossible altitude"),
        (lambda row: [row[0] + 3_600_000, *row[1:4]], "wrong time"),
    ],
)
@pytest.mark.parametrize("after", [0, 20])
def test_each_fault_has_its_reason(change, reason, after):
    index = at_height(6_000)
    track = rows(FLOWN)[: index + after + 1]
    track[index] = [*change(track[index]), 1]
    track = ordered(track)
    analysis = analysed(track)
    assert [REASONS[code] for code in analysis.left_out if code] == [reason]
    [flight] = analysis.flights
    assert (flight.phase, flight.burst) == (Phase.ASCENDING, None)
    assert to_milliseconds(flight.end) == track[track[:, 4] == 0][-1, 0]
    assert 3 < flight.ascent_rate < 7


@pytest.mark.parametrize("interval", [1, 10, 60])
@pytest.mark.parametrize("altitude", [1_500, 6_000])
def test_a_gps_that_sticks_on_the_way_down_is_no_landing(interval, altitude):
    track = rows(simulate(2, interval=interval))
    last = len(track) - 1 - at_height(altitude, track[::-1])
    track = track[: last + 600 // interval]
    track[last:, 1:4] = track[last, 1:4]
    analysis = analysed(track)
    assert (analysis.flights[0].phase, analysis.flights[0].landing) == (Phase.DESCENDING, None)
    assert {REASONS[code] for code in analysis.left_out[last + 1 :]} == {
        "GPS repeated its last fix"
    }


def test_a_gps_that_sticks_through_the_lift_off_leaves_it_unknown():
    track = rows(FLOWN)
    track[100 : at_height(4_000), 1:4] = track[100, 1:4]
    analysis = analysed(track)
    assert analysis.kept[at_height(4_000) :].all()
    [flight] = analysis.flights
    assert (flight.launch, flight.burst.altitude) == (None, track[:, 3].max())


def test_an_altitude_that_freezes_while_the_position_moves_costs_only_that_stretch():
    track = rows(FLOWN)
    frozen = slice(at_height(18_000), at_height(24_000))
    track[frozen, 3] = 18_000
    analysis = analysed(track)
    assert analysis.kept[: frozen.start].all() and analysis.kept[frozen.stop + 30 :].all()
    assert_true_events(*analysis.flights, FLOWN)


def test_a_late_packet_whose_first_copy_was_missed_is_no_burst():
    track = rows(simulate(3, interval=60, jet=30))
    index = at_height(9_000, track)
    late = [track[index + 8, 0] + 20_000, *track[index, 1:4], 1]
    analysis = analysed(np.vstack((track[:index], track[index + 1 : index + 9], late)))
    assert (analysis.flights[0].phase, analysis.kept[-1]) == (Phase.ASCENDING, False)


@pytest.mark.parametrize("interval", [1, 30, 120])
@pytest.mark.parametrize("extreme", [{"jet": 115}, {"descent_rate": 25, "burst_altitude": 42_000}])
def test_real_extremes_are_kept(interval, extreme):
    flown = simulate(4, interval=interval, **extreme)
    analysis = analysed(rows(flown))
    assert analysis.kept.all()
    assert abs(analysis.flights[0].landing.time - flown.landing.time).total_seconds() <= max(
        interval, 5
    )


@pytest.mark.parametrize("ground", [25, 1_400])
def test_a_payload_with_no_noise_at_all_lands_too(ground):
    altitudes = [*[25] * 30, *range(25, 9_000, 50), *range(9_000, ground + 50, -70), *[ground] * 30]
    track = np.array([[n * 10_000, 51.5, -1, altitude, 0] for n, altitude in enumerate(altitudes)])
    analysis = analysed(track)
    assert analysis.kept.all()
    assert [event.altitude for event in events(*analysis.flights)] == [25, 9_000, ground]


def test_rates_are_smooth_and_do_not_reach_across_the_burst():
    flown = simulate(5, interval=1, ascent_rate=5)
    analysis = analysed(rows(flown))
    top = int(flown.altitude.argmax())
    climbing = analysis.ascent_rate[700 : top + 1]
    assert 3.5 < climbing.min() < climbing.max() < 6.5
    assert analysis.ascent_rate[top + 15] < -20
    assert abs(analysis.ascent_rate[:560]).max() < 0.4


def test_the_distance_is_the_way_flown_and_no_jitter_on_the_ground():
    altitudes = [*[0] * 50, *range(0, 5_000, 50), *range(5_000, 0, -50), *[0] * 50]
    north = 50 + np.clip(np.arange(300) - 50, 0, 200) / 1_000 + np.arange(300) % 2 * 1e-4
    track = np.column_stack((np.arange(300) * 1e4, north, np.ones(300), altitudes, np.zeros(300)))
    assert analysed(track).flights[0].distance == pytest.approx(0.2 * 111_195, rel=0.01)


def test_fixes_with_no_altitude_are_in_the_track_and_change_no_event():
    track = rows(FLOWN)
    track[3::7, 3] = np.nan
    track[500, 1:4] = [10, 10, np.nan]
    analysis = analysed(track)
    assert (~analysis.kept).nonzero()[0].tolist() == [500]
    assert_true_events(*analysis.flights, FLOWN)


@pytest.mark.parametrize("seed", range(40))
def test_any_numbers_give_flights_that_are_in_order(seed):
    rng = np.random.default_rng(seed)
    for size in (0, 1, 2, 3, 5, 9, 40):
        time = rng.choice([0, 1, 30, 600, 9_000, 200_000], size).cumsum() * 1_000
        place = rng.choice([0, 1e-4, 0.01, 3], (2, size)).cumsum(axis=1) % 80 + 1
        altitude = rng.choice([np.nan, 0, 100, 150, 700, 4_000, 4_100, 20_000, 1e9], size)
        analysis = analysed(np.column_stack((time, *place, altitude)))
        times = [t for f in analysis.flights for t in (f.since, f.start, f.end, f.until)]
        assert times == sorted(times)
        assert bool(analysis.flights) == analysis.kept.any()

"""Tracks as rows of time in milliseconds, latitude, longitude, altitude and whether it is wrong."""

import numpy as np

from skyloft.flights.model import analyse


def rows(flown):
    columns = flown.time, flown.latitude, flown.longitude, flown.altitude
    return np.column_stack((*columns, np.zeros(len(flown.time))))


def ordered(*tracks):
    track = np.vstack(tracks)
    return track[track[:, 0].argsort(stable=True)]


def analysed(track, bounds=()):
    return analyse(track[:, 0].astype(np.int64), *track[:, 1:4].T.copy(), bounds)


def _pick(track, rng, longest=1, aloft=False):
    """A run of sound rows, with sound rows around it unless it is at an end."""
    high = track[:, 3] > track[:, 3].min(where=track[:, 4] == 0, initial=1e9) + 3_000
    while True:
        size = rng.integers(1, longest + 1)
        first = rng.choice([0, len(track) - size, *rng.integers(0, len(track) - size, 8)])
        run = slice(first, first + size)
        if not track[max(first - 4, 0) : first + size + 4, 4].any() and high[run].all() >= aloft:
            return run


def far_away(track, rng):
    run = _pick(track, rng, 6)
    track[run, 1:] = [rng.uniform(-60, 20), rng.uniform(60, 170), rng.uniform(0, 50_000), 1]
    return track


def shifted(track, rng):
    run = _pick(track, rng, 12)
    track[run, rng.integers(1, 3)] += rng.choice([-3, -1, 1, 2])
    track[run, 4] = 1
    return track


def altitude_of_zero(track, rng):
    run = _pick(track, rng, 3, aloft=True)
    track[run, 3:] = [0, 1]
    return track


def altitude_too_high(track, rng):
    run = _pick(track, rng, 3)
    track[run, 3:] += [rng.uniform(10_000, 30_000), 1]
    return track


def wrong_hour(track, rng):
    run = _pick(track, rng, 2, aloft=True)
    track[run, 0] += rng.choice([-3, -2, 2, 3]) * 3_600_000 + 1_000
    track[run, 4] = 1
    return ordered(track)


def stuck(track, rng):
    run = _pick(track, rng, 12, aloft=True)
    if run.stop - run.start > 1 and np.ptp(track[run, 0]) > 10_000:
        track[run.start + 1 : run.stop, 1:] = [*track[run.start, 1:4], 1]
    return track


def late_copy(track, rng):
    copy = track[_pick(track, rng, aloft=True)].copy()
    copy[:, 0] += rng.integers(70, 1_800) * 1_000 + 500
    copy[:, 4] = 1
    return ordered(track, copy)


GLITCHES = [far_away, shifted, altitude_of_zero, altitude_too_high, wrong_hour, stuck, late_copy]


def gap(track, rng, spare):
    """Up to a quarter of an hour of silence, clear of the `spare` times."""
    while True:
        start = rng.uniform(track[0, 0], track[-1, 0])
        end = start + rng.uniform(60, 900) * 1_000
        if not any(start - 240_000 < time < end + 240_000 for time in spare):
            return track[(track[:, 0] < start) | (track[:, 0] > end)]

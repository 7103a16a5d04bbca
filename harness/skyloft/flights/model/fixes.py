"""Positions in time order, and the measurements that every part of the model takes of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skyloft.flights import physics
from skyloft.flights.physics import Floats, Indexes, Mask
from skyloft.flights.records import Place
from skyloft.times import to_datetime

MINUTE, HOUR, DAY = 60, 3_600, 86_400
# Nobody launches or recovers a payload higher than this, and few do above `HIGH_GROUND`.
HIGHEST_GROUND = 5_500
HIGH_GROUND = 3_500
# Up to this far above the lowest place that it has been, a payload may well be on the ground.
HILL = 600

Where = int | slice | Indexes | Mask
BEFORE, AFTER = slice(None, -1), slice(1, None)


@dataclass(frozen=True)
class Fixes:
    """`time` is in Unix seconds. `count` is the payload's counter, or 0 if it has none."""

    time: Floats
    latitude: Floats
    longitude: Floats
    altitude: Floats
    count: Floats
    globe: Floats

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, where: slice | Indexes | Mask) -> Self:
        columns = (self.time, self.latitude, self.longitude, self.altitude, self.count)
        time, latitude, longitude, altitude, count = (column[where] for column in columns)
        return type(self)(time, latitude, longitude, altitude, count, self.globe[:, where])

    def apart(self, one: Where, other: Where) -> Floats:
        """Metres between positions, ignoring altitude."""
        return physics.length((self.globe[:, one].T - self.globe[:, other].T).T)

    def rate(self, first: int, last: int) -> float:
        """The mean rate of climb between two fixes."""
        seconds = self.time[last] - self.time[first]
        return float((self.altitude[last] - self.altitude[first]) / seconds) if seconds else 0

    def earlier(self, index: int, seconds: float) -> int:
        """The last fix that is at least this long before another, or else the first."""
        return max(int(self.time.searchsorted(self.time[index] - seconds, "right")) - 1, 0)

    def later(self, index: int, seconds: float) -> int:
        """The first fix that is at least this long after another, or else the last."""
        return min(int(self.time.searchsorted(self.time[index] + seconds)), len(self) - 1)

    def coarse(self) -> Mask:
        """Which positions are only the middle of a four-character locator square."""
        return np.asarray((self.latitude % 1 == 0.5) & (self.longitude % 2 == 1))

    def place(self, index: int, time: float | None = None) -> Place:
        return Place(
            to_datetime(1000 * (self.time[index] if time is None else round(time))),
            float(self.latitude[index]),
            float(self.longitude[index]),
            plain(self.altitude[index]),
        )


def plain(number: float) -> float | None:
    """A number as a payload would have sent it: whole if it can be, and None if it is missing."""
    number = float(number)
    return None if number != number else int(number) if number.is_integer() else number


def runs(starts: Mask) -> tuple[Indexes, Indexes]:
    """The first and last index of each run. `starts[i]` says that one begins at `i + 1`."""
    cuts = starts.nonzero()[0]
    return np.concatenate(([0], cuts + 1)), np.concatenate((cuts, [len(starts)]))


def covered(size: int, firsts: Indexes, lasts: Indexes) -> Mask:
    """Which indexes lie in any of these ranges, both ends included."""
    edges = np.bincount(firsts, minlength=size + 1) - np.bincount(lasts + 1, minlength=size + 1)
    return edges.cumsum()[:size] > 0


def nearest(times: Floats, to: Floats) -> Indexes:
    """For each of `to`, the index of the nearest of `times`."""
    return ((times[1:] + times[:-1]) / 2).searchsorted(to)


def silences(time: Floats) -> Mask:
    """Which steps are long, or much longer than the one before."""
    pause = np.diff(time)
    usual = np.concatenate((pause[1:2], pause[:-1])) if len(pause) > 1 else pause
    return pause > np.clip(3 * usual, 5 * MINUTE, 20 * MINUTE)

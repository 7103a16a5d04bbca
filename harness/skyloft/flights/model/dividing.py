"""Sharing a payload's fixes among its flights, each with its time on the ground."""

from typing import NamedTuple

import numpy as np

from skyloft.flights import addresses
from skyloft.flights.model import airborne, reach
from skyloft.flights.model.fixes import DAY, HOUR, MINUTE, Fixes, runs

# In metres: what counts as the same field.
SITE = 2_000
# In metres a second: a strong mean wind, and a slow climb or fall, for judging where and when a
# balloon that nobody heard can have set off or come down.
DRIFT, SLOW = 50, 3
PAUSE = 2 * HOUR
# A payload can lie in a field for this long before it is heard again.
LOST = 7 * DAY
LAUNCH_DAY = addresses.LAUNCH_DAY.total_seconds()


class Part(NamedTuple):
    """A flight's first and last fixes, and its first and last in the air if it flew."""

    first: int
    last: int
    air: tuple[int, int] | None

    def shifted(self, by: int) -> "Part":
        air = self.air and (self.air[0] + by, self.air[1] + by)
        return Part(self.first + by, self.last + by, air)


def divide(fixes: Fixes, bounds: list[tuple[int, int]]) -> list[Part]:
    """Each of `bounds` is the first and last fix of one flight, whatever the model thinks."""
    parts: list[Part] = []
    done = 0
    for first, last in [*sorted(bounds), (len(fixes), -1)]:
        if first > done:
            parts += [part.shifted(done) for part in _divide(fixes[done:first])]
        if last >= first:
            spells = airborne.spells(fixes[first : last + 1])
            air = (spells[0][0], spells[-1][1]) if spells else None
            parts.append(Part(0, last - first, air).shifted(first))
        done = last + 1
    return _without_errands(fixes, parts, set(bounds))


def _divide(fixes: Fixes) -> list[Part]:
    spells = airborne.spells(fixes)
    floors = [0, *(last + 1 for _, last in spells)]
    starts = [_pad(fixes, floor, up) for floor, (up, _) in zip(floors, spells, strict=False)]
    starts.append(len(fixes))
    parts = _sessions(fixes, 0, starts[0])
    for start, air, limit in zip(starts, spells, starts[1:], strict=False):
        last = _recovery(fixes, air[1], limit)
        parts += [Part(start, last, air), *_sessions(fixes, last + 1, limit)]
    return parts


def _within_drift(fixes: Fixes, air: int, ground: int) -> bool:
    height = abs(fixes.altitude[air] - fixes.altitude[ground])
    return bool(fixes.apart(air, ground) < SITE + DRIFT * height / SLOW)


def _pad(fixes: Fixes, floor: int, up: int) -> int:
    """The first fix of the wait at the launch site, and no earlier than `floor`."""
    time = fixes.time
    if up == floor or not _within_drift(fixes, up, up - 1):
        return up
    if time[up] - time[up - 1] > PAUSE + (fixes.altitude[up] - fixes.altitude[up - 1]) / SLOW:
        return up
    pauses = np.diff(time[floor:up])
    breaks = (pauses > PAUSE) | (fixes.apart(slice(floor, up - 1), up - 1) > SITE)
    if breaks.any():
        return floor + int(breaks.nonzero()[0][-1]) + 1
    if (
        not floor
        or time[floor] - time[floor - 1] > PAUSE
        or not _within_drift(fixes, floor - 1, floor)
    ):
        return floor
    # It went up again from where it had come down, so the two flights share the wait.
    if len(pauses) and pauses.max() > 10 * MINUTE:
        return floor + int(pauses.argmax()) + 1
    return (floor + up + 1) // 2


def _recovery(fixes: Fixes, down: int, limit: int) -> int:
    """The last fix of the landing, the wait to be found and the journey home."""
    time, found = fixes.time, down + 1
    if found == limit or not reach.reachable(fixes[down : found + 1])[0]:
        return down
    pause = time[found] - time[down]
    if pause > (LOST if _within_drift(fixes, down, found) else LAUNCH_DAY):
        return down
    late = time[found:limit] > time[found] + LAUNCH_DAY
    moved = fixes.apart(slice(found, limit), found) > SITE
    pauses = np.diff(time[down:limit])
    over = late & (moved | (pauses > LOST))
    return down + int(over.argmax()) if over.any() else limit - 1


def _sessions(fixes: Fixes, first: int, limit: int) -> list[Part]:
    if first >= limit:
        return []
    starts, ends = runs(np.diff(fixes.time[first:limit]) > PAUSE)
    pairs = zip(starts.tolist(), ends.tolist(), strict=True)
    return [Part(first + start, first + end, None) for start, end in pairs]


def _without_errands(fixes: Fixes, parts: list[Part], bounds: set[tuple[int, int]]) -> list[Part]:
    """A bench test, or the drive to the launch, is no flight once the real one is known."""
    kept: list[Part] = []
    launch = np.inf
    ends = {last for _, last in bounds}
    for part in reversed(parts):
        if part.air or (part.first, part.last) in bounds:
            launch = fixes.time[part.first]
        elif launch - fixes.time[part.first] < LAUNCH_DAY or (
            part.first - 1 in ends and fixes.time[part.first] - fixes.time[part.first - 1] < PAUSE
        ):
            continue
        kept.append(part)
    return kept[::-1]

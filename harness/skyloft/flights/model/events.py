"""Lift-off, burst and landing, and the phase that they leave a flight in.

Each event is a corner in the graph of altitude against time. Tilting the graph makes the corner its
highest or lowest point, which noise hardly moves.
"""

from typing import NamedTuple

import numpy as np

from skyloft.flights import physics
from skyloft.flights.model.airborne import LIFT, STILL
from skyloft.flights.model.dividing import DRIFT
from skyloft.flights.model.fixes import HIGH_GROUND, MINUTE, Fixes
from skyloft.flights.records import Phase, Place

# An event within a silence longer than this was not heard, unless the payload always sends slowly.
HEARD = 5 * MINUTE
# In metres. A climb first heard this near sea level has only just begun, wherever the ground is.
JUST_OFF = 400
# A fall last heard this far above where the payload is found leaves little doubt of the landing.
NEARLY_DOWN = 1_000
# A balloon floats when its mean rate over this long is below this many metres a second.
SETTLING, LEVEL = 10 * MINUTE, 0.5
# In metres: a fall that is no floater's dip, however slow it is.
LONG_FALL = 3_000


class Story(NamedTuple):
    """The numbers are fixes: where the climb began and ended, and where the fall began and ended.

    A corner that was not heard, or has not come yet, is the nearest fix to it.
    """

    phase: Phase
    launch: Place | None
    burst: Place | None
    landing: Place | None
    up: int
    peak: int
    top: int
    down: int

    def corners(self) -> list[int]:
        """The fixes at the events that were heard."""
        events = (self.launch, self.up), (self.burst, self.top), (self.landing, self.down)
        return [index for place, index in events if place and index]


def settled(fixes: Fixes) -> int:
    """How many fixes to go by. A sudden change in the last few waits for one more that agrees."""
    pause, climb = np.diff(fixes.time[-4:]), np.diff(fixes.altitude[-4:])
    before = np.append(0, climb[:-1])
    goes_on = (climb * before > 0) & (abs(before) > np.maximum(abs(climb) / 10, 10))
    sudden = (abs(climb) > LIFT / 2) & (pause <= HEARD) & ~goes_on
    return len(fixes) - min(int(sudden[::-1].cumprod().sum()), 2)


def tell(fixes: Fixes, air: tuple[int, int] | None) -> Story:
    """`fixes` are one flight's, and `air` is the first and last of them in the air."""
    if air is None:
        return Story(Phase.GROUND, None, None, None, 0, 0, 0, 0)
    first, last = air
    peak = first + int(fixes.altitude[first : last + 1].argmax())
    up, launch = _lift_off(fixes, first, peak)
    down, landed, landing = _touchdown(fixes, peak, last)
    top = _top(fixes, peak, min(down, last))
    fell = landed or _has_fallen(fixes, top, down)
    phase = Phase.LANDED if landed else _phase(fixes, up, top, fell)
    heard = up < top < down - (not landed) and _heard(fixes, top - 1) and _heard(fixes, top)
    fell &= phase in {Phase.LANDED, Phase.DESCENDING} and _drop(fixes, top, down) > LIFT
    return Story(
        phase, launch, fixes.place(top) if fell and heard else None, landing, up, peak, top, down
    )


def _drop(fixes: Fixes, first: int, last: int) -> float:
    return float(fixes.altitude[first] - fixes.altitude[last])


def _tilted(fixes: Fixes, first: int, last: int, rate: float) -> physics.Floats:
    span = slice(first, last + 1)
    return np.asarray(fixes.altitude[span] - rate * (fixes.time[span] - fixes.time[first]))


def _heard(fixes: Fixes, index: int) -> bool:
    """Whether what happened between this fix and the next can be said to have been heard."""
    pause = fixes.time[index + 1] - fixes.time[index]
    if pause <= HEARD:
        return True
    around = np.diff(fixes.time[max(index - 4, 0) : index + 6])
    return bool(pause <= min(2.5 * float(np.median(around)), 3 * HEARD))


def _lift_off(fixes: Fixes, first: int, peak: int) -> tuple[int, Place | None]:
    time, altitude = fixes.time, fixes.altitude
    start = fixes.earlier(first, STILL)
    if start == peak:
        return first, None
    floor = altitude[max(first - 1, 0) : peak + 1].min()
    clear = min(
        start + int((altitude[start : peak + 1] <= floor + LIFT).nonzero()[0][-1]) + 1, peak
    )
    beyond = min(fixes.later(clear, STILL), peak)
    rate = max(fixes.rate(clear, beyond) if beyond > clear else fixes.rate(clear - 1, clear), LEVEL)
    up = start + int(_tilted(fixes, start, clear - 1, 0.4 * rate).argmin())
    waited = first > 0 or (time[up] - time[0] >= STILL / 3 and altitude[up] < HIGH_GROUND)
    climb = -_drop(fixes, up, up + 1)
    if not (waited or altitude[up] < JUST_OFF) or not (_heard(fixes, up) or climb < LIFT):
        return up, None
    return up, fixes.place(up, np.clip(time[up + 1] - climb / rate, time[up], time[up + 1]))


def _touchdown(fixes: Fixes, peak: int, last: int) -> tuple[int, bool, Place | None]:
    """The first fix on the ground or else the last of all, whether it is down, and the landing."""
    time, altitude = fixes.time, fixes.altitude
    end = fixes.later(last, STILL)
    grounded = end > last
    floor = altitude[peak : last + 2].min()
    above = (altitude[peak : end + 1] <= floor + LIFT).argmax() - 1
    if above < 0 or (not grounded and floor > HIGH_GROUND):
        return min(last + 1, end), grounded, None
    clear = peak + int(above)
    before = max(fixes.earlier(clear, MINUTE), peak)
    rate = min(
        fixes.rate(before, clear) if before < clear else fixes.rate(clear, clear + 1), -LEVEL
    )
    down = clear + 1 + int(_tilted(fixes, clear + 1, end, 0.4 * rate).argmin())
    if not grounded and time[end] - time[down] < HEARD:
        return last, False, None
    # A payload that is found after a silence is on the ground from the first fix.
    while down > clear + 1 and abs(_drop(fixes, down - 1, down)) < 5 < time[down] - time[down - 1]:
        down -= 1
    drop = _drop(fixes, down - 1, down)
    near = fixes.apart(down - 1, down) < NEARLY_DOWN + DRIFT * drop / -rate
    if not (_heard(fixes, down - 1) or (drop < NEARLY_DOWN and near and before < clear)):
        return down, True, None
    moment = np.clip(time[down - 1] - drop / rate, time[down - 1], time[down])
    return down, True, fixes.place(down, moment)


def _top(fixes: Fixes, peak: int, last: int) -> int:
    """Where the fall begins, which for a floater can be days after its highest point."""
    corner = peak + int(_tilted(fixes, peak, max(last, peak), -1).argmax())
    near = max(int(fixes.time.searchsorted(fixes.time[corner] - STILL)), peak)
    return corner - int(fixes.altitude[near : corner + 1][::-1].argmax())


def _has_fallen(fixes: Fixes, top: int, last: int) -> bool:
    """One low fix may be a glitch, so the fall has to go on after it."""
    drop = _drop(fixes, top, last)
    if last <= top + 1:
        return bool(drop > LONG_FALL and fixes.time[last] - fixes.time[top] > HEARD)
    if drop > LONG_FALL and _drop(fixes, top + 1, last) > LIFT:
        return True
    slowest = -float(physics.thinness(fixes.altitude[last]))
    recent = max(fixes.earlier(last, STILL), top + 1)
    return drop > LIFT and fixes.rate(top, last) < slowest and fixes.rate(recent, last) < slowest


def _phase(fixes: Fixes, up: int, top: int, fell: bool) -> Phase:
    last = len(fixes) - 1
    if fell and fixes.earlier(last, SETTLING) <= top:
        return Phase.DESCENDING
    if not fell and top and (last == top + 1 or fixes.time[last] - fixes.time[top] < 2 * MINUTE):
        last = top
    first = min(max(fixes.earlier(last, SETTLING), up), last)
    rate = fixes.rate(first, last)
    if first == last or rate > LEVEL:
        return Phase.ASCENDING
    return Phase.DESCENDING if rate < -LEVEL and (fell or rate < -1) else Phase.FLOATING

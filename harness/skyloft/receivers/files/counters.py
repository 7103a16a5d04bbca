"""Telling a payload that was switched on again from lines that are merely out of order."""

import bisect

_KEPT = 1_000
_TOLERANCE = 300


class Counter:
    """What one payload's counter has said, and when. Long logs are thinned."""

    def __init__(self) -> None:
        self._marks: list[tuple[float, int]] = []

    def add(self, moment: float, count: int) -> None:
        marks = self._marks
        if not marks or moment > marks[-1][0]:
            marks.append((moment, count))
        elif moment < marks[0][0]:
            marks.insert(0, (moment, count))
        if len(marks) > _KEPT:
            marks[1:-1] = marks[2:-1:2]

    def restarted(self, moment: float, count: int) -> bool:
        """Whether time and counter both went back, to a pair that cannot have come before."""
        marks = self._marks
        if not marks or moment > marks[-1][0] - _TOLERANCE or count >= marks[-1][1]:
            return False
        index = bisect.bisect(marks, (moment, count))
        if index == 0:
            return not self._leads_up(moment, count)
        before, after = marks[index - 1][1], marks[index][1]
        if before > after:  # It was switched off and on between those two.
            return after < count < before
        return not before <= count <= after

    def _leads_up(self, moment: float, count: int) -> bool:
        """Whether, at its usual pace, the counter would have got from there to the first mark."""
        (start, first), (end, last) = self._marks[0], self._marks[-1]
        if count > first or last <= first:
            return count <= first
        expected = (first - count) * (end - start) / (last - first)
        return expected / 2 - _TOLERANCE <= start - moment <= expected * 2 + _TOLERANCE

"""Turning what admins said about flights' starts and ends into ranges of fixes."""

from collections.abc import Sequence
from typing import NamedTuple

from skyloft.flights.model.dividing import Part
from skyloft.flights.model.fixes import Fixes


class Bound(NamedTuple):
    """The flight at `at` has this start or end, in Unix milliseconds. Neither undoes its bounds."""

    at: int
    start: int | None = None
    end: int | None = None


def ranges(fixes: Fixes, parts: list[Part], bounds: Sequence[Bound]) -> list[tuple[int, int]]:
    """`parts` are the model's own flights. A later bound overrules an earlier one."""
    chosen: list[tuple[int, int]] = []
    for at, start, end in bounds:
        index = min(int(fixes.time.searchsorted(at / 1000)), len(fixes) - 1)
        known = [*chosen, *((part.first, part.last) for part in parts)]
        first, last = next((pair for pair in known if pair[0] <= index <= pair[1]), (index, index))
        chosen = [pair for pair in chosen if pair != (first, last)]
        # An end that is not given stops short of the flights that have been bounded already.
        first = max([first, *(other + 1 for _, other in chosen if other < index)])
        last = min([last, *(other - 1 for other, _ in chosen if other > index)])
        if start is not None:
            first = int(fixes.time.searchsorted(start / 1000))
        if end is not None:
            last = int(fixes.time.searchsorted(end / 1000, "right")) - 1
        if first <= last and (start, end) != (None, None):
            chosen = [pair for pair in chosen if pair[1] < first or pair[0] > last]
            chosen.append((first, last))
    return chosen

"""Choosing the points of a long series that are worth drawing."""

import numpy as np
from numpy.typing import NDArray


def thin(runs: int, *series: NDArray[np.float64]) -> NDArray[np.intp]:
    """The indices of the last point, and of each run's first point and extremes in each series.

    A run's length is a power of two, so a new point changes only the end of the choice.
    """
    count = len(series[0])
    if count <= runs * 2:
        return np.arange(count)
    length = 1 << ((count - 1) // runs).bit_length()
    starts = np.arange(0, count, length)
    chosen = [starts, np.array([count - 1])]
    for values in series:
        table = np.pad(values, (0, -count % length), "edge").reshape(-1, length)
        chosen.append(starts + np.nan_to_num(table, nan=np.inf).argmin(axis=1))
        chosen.append(starts + np.nan_to_num(table, nan=-np.inf).argmax(axis=1))
    return np.unique(np.concatenate(chosen))

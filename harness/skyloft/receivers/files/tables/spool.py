"""Holding a table's rows on disk, so that all of them can be judged before any is stored."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import Self

from skyloft.receivers.files.tables.table import Row

_SAMPLE = 2_000
_GOLDEN = (5**0.5 - 1) / 2


class Spool:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._sample: list[tuple[float, Row]] = []
        self._last: tuple[float, Row] | None = None
        self._count = 0
        self._share = 1.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, row: Row) -> None:
        pickle.dump(row, self._file)
        # Steps of the golden ratio are even, yet never fall in with rows that take turns.
        self._last = (self._count * _GOLDEN % 1, row)
        self._count += 1
        if self._last[0] < self._share:
            self._sample.append(self._last)
            if len(self._sample) > _SAMPLE:
                self._share /= 2
                self._sample = [item for item in self._sample if item[0] < self._share]

    @property
    def sample(self) -> list[Row]:
        """Rows from all through the table, with the first and the last among them."""
        last = [self._last] if self._last and self._last[0] >= self._share else []
        return [row for _, row in self._sample + last]

    def __iter__(self) -> Iterator[Row]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))

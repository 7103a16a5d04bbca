"""Holding a table's rows on disk, so that all of them can be judged before any is stored."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import Self

from skyloft.receivers.files.tables.table import Row

_SAMPLE = 2_000


class Spool:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._sample: list[Row] = []
        self._last: list[Row] = []
        self._count = 0
        self._step = 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, row: Row) -> None:
        pickle.dump(row, self._file)
        self._last = [row]
        if self._count % self._step == 0:
            self._sample.append(self._last.pop())
            if len(self._sample) > _SAMPLE:
                self._sample, self._step = self._sample[::2], self._step * 2
        self._count += 1

    @property
    def sample(self) -> list[Row]:
        """Rows at even steps, with the first and the last among them."""
        return self._sample + self._last

    def __iter__(self) -> Iterator[Row]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))

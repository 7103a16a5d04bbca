"""What the readers of every format share."""

from collections.abc import Iterator
from dataclasses import dataclass

from skyloft.archive.upload import Upload
from skyloft.couch import Json

#: A line's number and text. A line longer than `LINE_LIMIT` comes in pieces under one number.
Lines = Iterator[tuple[int, str]]
LINE_LIMIT = 1_000_000


@dataclass(frozen=True)
class Unreadable:
    """A record that could not be turned into a message."""

    reason: str


#: A line's number and what was found there. None stands for something that is skipped.
Record = tuple[int, Json | Upload | Unreadable | None]

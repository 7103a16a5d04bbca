"""What an adapter yields."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from skyloft.archive.upload import Upload
from skyloft.couch import Json
from skyloft.errors import SkyloftError
from skyloft.receivers.sondehub import BadRecord

T = TypeVar("T")


class BadFile(SkyloftError):
    """The rest of a file cannot be read. The text names the cause and the fix."""


@dataclass(frozen=True)
class ConfigurationDoc:
    """One of habitat's documents about a payload or a flight."""

    doc: Json


#: A plain message is a reception, which a file may repeat. None is something that is skipped.
Found = Json | Upload | ConfigurationDoc | BadRecord | None
#: With the number of the line that it was found on.
Records = Iterator[tuple[int, Found]]


@contextmanager
def at_line(number: int) -> Iterator[None]:
    try:
        yield
    except BadFile as error:
        raise BadFile(f"line {number}: {error}") from None


def each(
    items: Iterable[tuple[int, T | BadRecord | None]], convert: Callable[[T], Iterable[Found]]
) -> Records:
    """Convert numbered items, so that a bad one costs only itself."""
    for number, item in items:
        if item is None or isinstance(item, BadRecord):
            yield number, item
            continue
        try:
            with at_line(number):
                yield from ((number, found) for found in convert(item))
        except BadRecord as error:
            yield number, error


def document(doc: Json) -> Upload:
    """A listener's document. If it has no id it gets one that a second run arrives at too."""
    id = hashlib.sha256(ascii(sorted(doc.items())).encode()).hexdigest()[:32]
    return Upload({"_id": id} | doc, "document")

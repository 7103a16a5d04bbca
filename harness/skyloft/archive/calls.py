"""Spreading work over calls of a handler, each of which has 5 seconds and 64 MiB of heap."""

from collections.abc import Iterable, Iterator

_CALL_WEIGHT = 2_500_000
# In the heap, even an empty list or object takes as much as this many bytes of other JSON.
_BRACKET_WEIGHT = 20


def lists(values: Iterable[bytes]) -> Iterator[bytes]:
    """JSON values joined into JSON lists, each light enough for one call."""
    some: list[bytes] = []
    total = 0
    for value in values:
        weight = len(value) + _BRACKET_WEIGHT * (value.count(b"[") + value.count(b"{"))
        if some and total + weight > _CALL_WEIGHT:
            yield b"[%b]" % b",".join(some)
            some, total = [], 0
        some.append(value)
        total += weight
    if some:
        yield b"[%b]" % b",".join(some)

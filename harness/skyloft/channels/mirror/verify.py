"""Comparing Redis with CouchDB, key by key, and mending what differs."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from skyloft.channels.mirror.connection import redis_errors
from skyloft.channels.mirror.follower import Sync
from skyloft.channels.mirror.keys import PAGE
from skyloft.channels.mirror.layout import facts

_READ = {"string": "get", "hash": "hgetall", "set": "smembers"}


@dataclass(frozen=True)
class Difference:
    key: str
    problem: str


def differences(sync: Sync) -> list[Difference]:
    with redis_errors():
        return list(_compare(sync))


def repair(sync: Sync) -> list[Difference]:
    """Mend the keys that are the sync's own, and return the differences that remain."""
    mirror = sync.mirror
    with redis_errors():
        sync.catch_up()
        owned = mirror.owned_keys()
        for difference in _compare(sync):
            if difference.key in owned:
                mirror.redis.delete(difference.key)
        gone = set(mirror.document_ids()) - {row["id"] for row in sync.database.rows("_all_docs")}
        while True:
            checkpoint = mirror.checkpoint()
            if mirror.apply(((id, []) for id in gone), checkpoint, checkpoint._replace(since="0")):
                break
        sync.catch_up()
        return list(_compare(sync))


def _expected(sync: Sync) -> dict[str, tuple[str, list[list[str]]]]:
    """Each key's type, and the values that documents give it."""
    keys: dict[str, tuple[str, list[list[str]]]] = {}
    for row in sync.database.rows("_all_docs", include_docs=True):
        for kind, key, value in facts(row["doc"]):
            keys.setdefault(key, (kind, []))[1].append(value)
    return keys


def _matches(kind: str, values: list[list[str]], found: Any) -> bool:
    if kind == "set":
        return isinstance(found, set | list) and set(found) == {value[0] for value in values}
    best = max(values, key=lambda value: (len("".join(value)), "".join(value)))
    return bool(
        found == (best[0] if kind == "string" else dict(zip(best[::2], best[1::2], strict=True)))
    )


def _compare(sync: Sync) -> Iterator[Difference]:
    expected = _expected(sync)
    owned = sync.mirror.owned_keys()
    items = iter(expected.items())
    while page := list(itertools.islice(items, PAGE)):
        pipeline = sync.mirror.redis.pipeline(transaction=False)
        for key, (kind, _) in page:
            getattr(pipeline, _READ[kind])(key)
        replies = pipeline.execute(raise_on_error=False)
        for (key, (kind, values)), found in zip(page, replies, strict=True):
            if not found:
                yield Difference(key, "missing from Redis")
            elif key not in owned:
                yield Difference(key, "written by something else; delete it by hand, then repair")
            elif not _matches(kind, values, found):
                yield Difference(key, "differs from CouchDB")
    for key in sorted(owned - expected.keys()):
        if sync.mirror.redis.exists(key):
            yield Difference(key, "no longer in CouchDB")

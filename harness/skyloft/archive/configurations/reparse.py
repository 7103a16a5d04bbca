"""Bringing stored sentences in line with the configurations. The `parse` handler decides how."""

import itertools
import logging
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from typing import Any

import orjson

from skyloft.archive.calls import lists
from skyloft.archive.configurations.catalogue import Contents, catalogue_of, digest, names_in
from skyloft.archive.queries import READINGS, counts, stretch
from skyloft.couch import Database, Json
from skyloft.retry import until_settled

log = logging.getLogger(__name__)

#: Told how many sentences have been looked at, and how many there are.
Progress = Callable[[int, int], object]

# Small enough that an upload which queues behind one batch is not kept waiting.
BATCH = 200
# The follower leaves sweeping to a command that has shown life within this time.
BUSY_SECONDS = 3

_UNFINISHED = "unfinished"


class Memo:
    """A value that this site keeps for itself. Losing one costs only work that is done again."""

    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        self._id = f"_local/parser-{name}"

    def get(self, default: Any) -> Any:
        return (self._database.get(self._id) or {}).get("value", default)

    def set(self, value: object) -> None:
        self._database.put({"_id": self._id, "value": value})


class Reparser:
    """Needs an account that may write parsed data."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._catalogue = catalogue_of(database)
        #: What each payload that has ever had a configuration was last swept with.
        self.swept = Memo(database, "swept")
        self._busy = Memo(database, "busy")

    def check(self, ids: Iterable[str]) -> None:
        """Parse these documents again, where that changes them."""
        ids = iter(ids)
        while batch := list(itertools.islice(ids, BATCH)):
            until_settled(lambda left: self.save(self._database.fetch(left).values()), batch)

    def settle(self, mended: Iterable[str]) -> None:
        """After healing, which may have mended a configuration as well as sentences."""
        if self._catalogue.exact().configurations or self.swept.get({}):
            self.check(mended)
            if not self.claimed():
                self.sweep()

    def claim(self) -> None:
        """Keep the follower from starting on a sweep that the caller is about to make."""
        self._busy.set(time.time())

    def claimed(self) -> bool:
        return bool(abs(time.time() - self._busy.get(0)) < BUSY_SECONDS)

    def sweep(self, payloads: Collection[str] = (), progress: Progress | None = None) -> None:
        """Sweep these payloads, and any other whose configurations have changed."""
        for done, total in self.sweeping(payloads):
            self.claim()
            if progress:
                progress(done, total)
        self._busy.set(0)

    def sweeping(self, also: Collection[str] = ()) -> Iterator[tuple[int, int]]:
        """`sweep`, a batch at a time. One that is cut short stays due, and skips what is done."""
        contents = self._catalogue.exact()
        swept: dict[str, str] = self.swept.get({})
        known = {*contents.configurations, *swept, *also}
        wanted = {payload: digest(contents.for_parser([payload])) for payload in known}
        due = {p: version for p, version in wanted.items() if p in also or swept.get(p) != version}
        if not due:
            return
        self.swept.set(swept | dict.fromkeys(due, _UNFINISHED))
        total, ids = self._sentences_of(due.keys())
        done = 0
        while batch := list(itertools.islice(ids, BATCH)):
            self.check(batch)
            done += len(batch)
            yield done, max(done, total)
        self.swept.set(self.swept.get({}) | due)

    def _sentences_of(self, payloads: Collection[str]) -> tuple[int, Iterator[str]]:
        """About how many sentences these payloads have, and their ids."""
        rows = self._database.rows
        counted = counts(self._database)
        # Without its configuration, a sentence may be unreadable, or run on from its name.
        listed = [name for name in counted if name.partition(";")[0] in payloads]
        unread = (
            row["id"]
            for row in rows(READINGS, reduce=False, **stretch(""))
            if not names_in(row["value"][-1]).isdisjoint(payloads)
        )
        readable = (
            row["id"]
            for name in listed
            for row in rows(READINGS, 2_000, reduce=False, **stretch(name))
        )
        elsewhere = (
            row["id"]
            for row in rows("archive/parse_problems", reduce=False)
            if row["key"][0] in payloads
        )
        total = sum(counted.get(name, 0) for name in {"", *listed})
        return total, itertools.chain(readable, elsewhere, unread)

    def save(self, docs: Iterable[Json]) -> list[str]:
        """Parse and save. Returns the ids that somebody else wrote to meanwhile."""
        if not (doubtful := _doubtful(docs, self._catalogue.recent())):
            return []
        # They may be newer than the catalogue, and must not be put back to an older configuration.
        rows = self._database.save(list(self._parse(doubtful, self._catalogue.exact())))
        for row in rows:
            if row.get("error", "conflict") != "conflict":
                log.warning("left the sentence %s as it was: %s", row["id"], row["reason"])
        return [row["id"] for row in rows if row.get("error") == "conflict"]

    def _parse(self, docs: list[Json], contents: Contents) -> Iterator[Json]:
        payloads = contents.named_in(doc["data"]["_raw"] for doc in docs)
        configurations = orjson.dumps(contents.for_parser(payloads))
        for some in lists(map(orjson.dumps, docs)):
            body = b'{"configurations":%b,"docs":%b}' % (configurations, some)
            yield from self._database.call("archive", "parse", body)["docs"]


def _doubtful(docs: Iterable[Json], contents: Contents) -> list[Json]:
    """The sentences that a parse might change."""
    sole_version = cache(contents.sole_version)
    return [
        doc
        for doc in docs
        if doc.get("type") == "payload_telemetry"
        and (
            doc["parsed"]["version"] != sole_version(doc["parsed"]["payload"])
            if "parsed" in doc
            else contents.named_in([doc["data"]["_raw"]])
        )
    ]

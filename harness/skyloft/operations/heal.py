"""Finding conflicting revisions and mending them. The `heal` handlers decide how."""

import itertools
import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import orjson

from skyloft.archive.calls import lists
from skyloft.archive.configurations.reparse import Reparser
from skyloft.archive.purging import Sweeper
from skyloft.couch import Database, Follower, Json
from skyloft.errors import SkyloftError
from skyloft.policy import Role
from skyloft.retry import forever, until_settled
from skyloft.settings import Settings

log = logging.getLogger(__name__)
BATCH = 400
# Reading the feed after every single write would slow the writers down.
PAUSE_SECONDS = 0.5


@dataclass
class Healer:
    """Saves the union of a document's revisions and then, if `remove`, removes the losers."""

    database: Database
    design: str
    #: A view of the documents in conflict, which saves reading the whole feed at the start.
    backlog: str | None = None
    remove: bool = True
    #: Told the ids of each page of changes, once they are mended; and None at the start.
    then: Callable[[list[str] | None], object] = lambda ids: None
    #: Told the ids that have just been mended.
    after_mending: Callable[[set[str]], object] = lambda ids: None
    _feed: Follower | None = None

    def catch_up(self, wait: float = 0) -> int:
        """Mend what has come into conflict since the last call, and return how many documents."""
        mended = 0
        if not self._feed:
            feed = Follower(self.database, style="all_docs")
            if self.backlog:
                feed.skip_to_now()
                mended = self.mend(row["id"] for row in self.database.rows(self.backlog))
            self.then(None)
            self._feed = feed
        for page in self._feed.pages(wait):
            mended += self.mend(row["id"] for row in page.rows if len(row["changes"]) > 1)
            self.then([row["id"] for row in page.rows])
        return mended

    def follow(self, stop: threading.Event | None = None) -> None:
        def step() -> None:
            if mended := self.catch_up(wait=5):
                log.info("mended conflicts in %s: %d", self.database.name, mended)

        forever(step, stop, PAUSE_SECONDS)

    def mend(self, ids: Iterable[str]) -> int:
        mended: set[str] = set()
        ids = (id for id in ids if not id.startswith("_design/"))
        while batch := set(itertools.islice(ids, BATCH)):
            until_settled(lambda left: self._round(left, mended), batch)
        if mended:
            self.after_mending(mended)
        return len(mended)

    def _round(self, ids: set[str], mended: set[str]) -> set[str]:
        """Returns the ids that somebody else wrote to meanwhile."""
        groups = [leaves for leaves in self.database.leaves(ids) if len(leaves) > 1]
        plans = dict(zip((leaves[0]["_id"] for leaves in groups), self._plans(groups), strict=True))
        again: set[str] = set()
        for step in ("save", "remove") if self.remove else ("save",):
            writes = [(id, doc) for id, plan in plans.items() for doc in plan[step]]
            rows = self.database.save([doc for _, doc in writes])
            for (id, doc), row in zip(writes, rows, strict=True):
                if "error" not in row:
                    mended.add(id)
                elif row["error"] != "conflict":
                    log.warning("left a conflict in %s: %s", self.database.name, row["reason"])
                    plans.pop(id, None)
                elif doc["_id"] == id:  # Under another id it is a copy that was saved before.
                    again.add(id)
                    plans.pop(id, None)
        if self.remove:
            dropped = self.database.fetch(
                i for plan in plans.values() for i in plan.get("drop", ())
            )
            self.database.save(
                [{"_id": d["_id"], "_rev": d["_rev"], "_deleted": True} for d in dropped.values()]
            )
        return again

    def _plans(self, groups: list[list[Json]]) -> Iterator[Json]:
        for some in lists(map(orjson.dumps, groups)):
            for plan in self.database.call(self.design, "heal", b'{"groups":%b}' % some)["groups"]:
                if "reason" in plan:
                    log.warning("left a conflict in %s: %s", self.database.name, plan["reason"])
                yield plan


def archive_healer(settings: Settings, *, remove: bool = True) -> Healer:
    database = Database(settings.couch(), settings.archive_db)
    healer = Healer(database, "archive", "archive/conflicts", remove)
    if remove:
        healer.then = Sweeper(database).sweep
        healer.after_mending = Reparser(database).settle
    return healer


def healers(settings: Settings) -> list[Healer]:
    """One for each database that this account may heal."""
    couch = settings.couch()
    if not couch.is_admin(Role.HEALER, Role.REPLICATOR):
        raise SkyloftError("healing needs an admin, or an account with the healer role")
    found = [archive_healer(settings)]
    if couch.is_admin(Role.PUSH):
        # A removal that conflicts is in no view, so here the whole feed is read.
        found.append(Healer(Database(couch, settings.channels_db), "channels"))
    return found

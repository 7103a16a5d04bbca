"""The service that parses what was stored unparsed, and finishes sweeps that nobody else does.

A direct handler call, a listener's own account and replication all store a sentence as it comes.
"""

import threading

from skyloft.archive.configurations.catalogue import Contents, catalogue_of
from skyloft.archive.configurations.reparse import Memo, Reparser
from skyloft.couch import Database, Follower
from skyloft.errors import SkyloftError
from skyloft.policy import Role
from skyloft.retry import forever

# Reading the feed after every single write would slow the writers down.
PAUSE_SECONDS = 0.2
IDLE_SECONDS = 1
_PAGE = 500


class ParsingService:
    """After a kill, it goes on from the place in the changes feed that it had recorded."""

    def __init__(self, database: Database, stop: threading.Event | None = None) -> None:
        self._database = database
        self._stop = stop or threading.Event()
        self._catalogue = catalogue_of(database)
        self._reparser = Reparser(database)
        self._place = Memo(database, "place")
        self._feed: Follower | None = None
        self._swept: Contents | None = None

    def run(self) -> None:
        if not self._database.couch.is_admin(Role.ADMIN, Role.PARSER):
            raise SkyloftError("parsing needs an admin, or an account with the parser role")
        forever(self._step, self._stop, PAUSE_SECONDS)

    def _step(self) -> None:
        if not self._feed:
            self._wait_for_configuration()
            self._feed = Follower(self._database, self._place.get("0"), _PAGE, include_docs=True)
        contents = self._catalogue.recent()
        if contents is not self._swept and not self._reparser.claimed():
            for _ in self._reparser.sweeping():
                self._check_changes(self._feed, 0)
                if self._stop.is_set() or self._reparser.claimed():
                    return
            self._swept = contents
        self._check_changes(self._feed, IDLE_SECONDS)

    def _wait_for_configuration(self) -> None:
        """Until there has been one, no sentence needs reading."""
        feed, noted = Follower(self._database), None
        while not self._reparser.swept.get({}):
            feed.skip_to_now()
            if self._catalogue.exact().configurations:
                return
            if feed.since != noted:
                self._place.set(noted := feed.since)
            if self._stop.wait(IDLE_SECONDS):
                return

    def _check_changes(self, feed: Follower, wait: float) -> None:
        for page in feed.pages(wait):
            if page.rows:
                self._reparser.check(self._reparser.save(r["doc"] for r in page.rows if r["doc"]))
                self._place.set(page.end)

"""Following a database's changes feed."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from skyloft.couch.client import Json
from skyloft.couch.database import Database, check_rows
from skyloft.errors import Unavailable


class Page(NamedTuple):
    """Some changes, the sequence that they reach, and how many more are waiting."""

    rows: list[Json]
    end: str
    pending: int


class Follower:
    """A place in a changes feed. Keyword arguments become CouchDB's query parameters.

    Rows can repeat, so whatever is done with one must be safe to do again.
    """

    def __init__(
        self, database: Database, since: str = "0", page_size: int = 1_000, **params: Any
    ) -> None:
        self.database = database
        self.since = since
        self._page_size = page_size
        self._params = params

    def skip_to_now(self) -> None:
        self.since = self.database.request("GET")["update_seq"]

    def pages(self, wait: float = 0) -> Iterator[Page]:
        """Every change so far. With none, wait up to `wait` seconds, and give an empty page.

        `since` passes a page only when the next is asked for, so one that fails is given again.
        """
        page = self.peek(wait)
        with ThreadPoolExecutor(1) as reader:
            while True:
                # While one page is dealt with, CouchDB sends the next.
                more = page.rows and (page.pending or len(page.rows) >= self._page_size)
                ahead = more and reader.submit(
                    self._read, page.end, 0, self._page_size, self._params
                )
                yield page
                self.since = page.end
                if not ahead:
                    return
                page = ahead.result()

    def peek(self, wait: float = 0) -> Page:
        """The next page alone. `since` stays where it is."""
        return self._read(self.since, wait, self._page_size, self._params)

    def lag(self) -> int:
        """How many changes are waiting."""
        page = self._read(self.since, 0, 1, {})
        return page.pending + len(page.rows)

    def _read(self, since: str, wait: float, limit: int, params: Json) -> Page:
        params = {"since": since, "limit": limit, "seq_interval": limit, **params}
        if wait:
            params |= {"feed": "longpoll", "timeout": int(wait * 1000)}
        # A connection that stays silent for much longer than was asked for counts as lost.
        timeout = wait * 2 + 5 if wait else None
        reply = self.database.request("GET", "/_changes", params=params, timeout=timeout)
        if "last_seq" not in reply:
            raise Unavailable("CouchDB cut the changes feed short")
        check_rows(reply["results"])
        return Page(reply["results"], reply["last_seq"], reply["pending"] or 0)

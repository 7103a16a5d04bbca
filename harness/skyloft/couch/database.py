"""One CouchDB database: documents, handlers and views."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from skyloft.couch.client import Couch, Json
from skyloft.errors import CouchError, DocumentFault, NotFound, Unavailable

# A view answers once its index is built. CouchDB gives up after a minute, and is asked again.
INDEX_SECONDS = 3_600


def _id_path(id: str) -> str:
    prefix = next((p for p in ("_design/", "_local/") if id.startswith(p)), "")
    return f"/{prefix}{quote(id.removeprefix(prefix), safe='')}"


def check_rows(rows: Iterable[Json], *expected: str) -> None:
    """A reply that succeeds as a whole may still report a server's fault in one of its rows."""
    for row in rows:
        if "error" in row and row["error"] not in expected:
            raise DocumentFault(f"CouchDB failed on a document: {row['error']}")


def _precedence(doc: Json) -> tuple[bool, int, str]:
    """How CouchDB chooses the winner among a document's leaf revisions."""
    number, _, hash = doc["_rev"].partition("-")
    return not doc.get("_deleted"), int(number), hash


class Database:
    """The database `name` on a server. Keyword arguments become CouchDB's query parameters."""

    def __init__(self, couch: Couch, name: str) -> None:
        self.couch = couch
        self.name = name
        self.path = f"/{quote(name, safe='')}"

    def request(self, method: str, path: str = "", body: Any = None, **options: Any) -> Any:
        """`Couch.request`, below this database."""
        return self.couch.request(method, self.path + path, body, **options)

    def create(self) -> bool:
        """Make the database, and say whether it is new."""
        try:
            self.request("PUT")
        except CouchError as error:
            if error.status != 412:
                raise
            return False
        return True

    def drop(self) -> None:
        """Delete the database, if it exists."""
        with suppress(NotFound):
            self.request("DELETE")

    def get(self, id: str, **params: Any) -> Json | None:
        """The document, or None if it is missing or deleted."""
        try:
            doc: Json = self.request("GET", _id_path(id), params=params)
        except NotFound as error:
            if error.reason not in {"missing", "deleted"}:
                raise
            return None
        return doc

    def put(self, doc: Json) -> str:
        """Write one document and return its new revision."""
        return str(self.request("PUT", _id_path(doc["_id"]), doc)["rev"])

    def delete(self, doc: Json) -> None:
        self.request("DELETE", _id_path(doc["_id"]), params={"rev": doc["_rev"]})

    def fetch(self, ids: Iterable[str], *, deleted: bool = False) -> dict[str, Json]:
        """Those of these documents that exist, by id; with `deleted`, tombstones too."""
        winners = (max(leaves, key=_precedence) for leaves in self._leaves(ids, {}) if leaves)
        return {doc["_id"]: doc for doc in winners if deleted or not doc.get("_deleted")}

    def leaves(self, ids: Iterable[str], **params: Any) -> list[list[Json]]:
        """Each document's leaf revisions, deleted ones too, from every node that is up."""
        return self._leaves(ids, {"r": 3, **params})

    def _leaves(self, ids: Iterable[str], params: Json) -> list[list[Json]]:
        # Twice as fast as `_all_docs` with keys, which opens the documents one by one.
        if not (docs := [{"id": id} for id in ids]):
            return []
        reply = self.request("POST", "/_bulk_get", {"docs": docs}, params=params)
        groups = [result["docs"] for result in self._rows(reply, "results")]
        check_rows(
            (e["error"] for group in groups for e in group if "error" in e),
            "not_found",
            "illegal_docid",
        )
        return [[entry["ok"] for entry in group if "ok" in entry] for group in groups]

    def save(self, docs: Sequence[Json], **options: Any) -> list[Json]:
        """Write documents together. A row has a `rev`, or an `error`: a conflict or a refusal."""
        rows: list[Json] = (
            self.request("POST", "/_bulk_docs", {"docs": docs, **options}) if docs else []
        )
        check_rows(rows, "conflict", "forbidden", "unauthorized")
        return rows

    def call(self, design: str, handler: str, body: Any, id: str | None = None) -> Any:
        """Call an update handler."""
        target = "" if id is None else f"/{quote(id, safe='')}"
        return self.request("POST", f"/_design/{design}/_update/{handler}{target}", body)

    def page(self, view: str, **params: Any) -> list[Json]:
        """One reply's rows from `_all_docs` or `design/view`. Waits for the index to be current."""
        return self._rows(self._query(view, "", params))

    def pages(self, view: str, queries: Sequence[Json]) -> list[list[Json]]:
        """The rows of several queries on one view, in one request."""
        if not queries:
            return []
        reply = self._query(view, "/queries", {"queries": queries})
        return [self._rows(result) for result in self._rows(reply, "results")]

    def rows(self, view: str, page_size: int = 5_000, **params: Any) -> Iterator[Json]:
        """Every row in a range, read a page at a time."""
        while True:
            rows = self.page(view, **params, limit=page_size + 1)
            yield from rows[:page_size]
            if len(rows) <= page_size:
                return
            params["startkey"] = rows[-1]["key"]
            if "id" in rows[-1] and view != "_all_docs":
                params["startkey_docid"] = rows[-1]["id"]

    def _query(self, view: str, suffix: str, body: Json) -> Any:
        if view == "_all_docs":
            return self.request("POST", f"/_all_docs{suffix}", body)
        design, name = view.split("/")
        path = f"/_design/{design}/_view/{name}{suffix}"
        deadline = time.monotonic() + INDEX_SECONDS
        while True:
            try:
                reply = self.request("POST", path, body, timeout=INDEX_SECONDS)
            except CouchError as error:
                if error.error != "timeout" or time.monotonic() > deadline:
                    raise
            else:
                if reply.get("error") != "timeout" or time.monotonic() > deadline:
                    return reply

    @staticmethod
    def _rows(reply: Json, field: str = "rows") -> list[Json]:
        # An error that strikes after the status line is sent arrives inside a 200 reply.
        if "error" in reply:
            raise Unavailable(f"CouchDB cut a view short: {reply['error']}")
        rows: list[Json] = reply[field]
        return rows

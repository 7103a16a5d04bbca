"""The one write path: fetch, merge on the server, save, and repeat for what conflicted."""

import threading
from collections.abc import Iterator
from typing import Any

import orjson
from cachetools import FIFOCache

from skyloft.accounts import OWNED_CALLSIGNS
from skyloft.archive.calls import lists
from skyloft.archive.configurations.catalogue import catalogue_of
from skyloft.archive.records import Outcome
from skyloft.archive.upload import Upload
from skyloft.couch import Database, Json
from skyloft.policy import INFO_PREFIX, LIMITS
from skyloft.retry import until_settled

#: Uploads in their order of arrival, by the document that they are for.
Groups = dict[str, list[Upload]]


class Batches:
    """Stores batches. Safe to share between threads whose batches have no group in common."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._catalogue = catalogue_of(database)
        # A new sentence needs no fetch. Guessing wrong is safe, since the save then conflicts.
        self._mostly_new = True
        self._recent: FIFOCache[str, None] = FIFOCache(20_000)
        self._lock = threading.Lock()

    def store(self, groups: Groups) -> None:
        """Give every upload its outcome, or raise if CouchDB fails."""
        with self._lock:
            unseen = {id for id in groups if not (id in self._recent or id.startswith(INFO_PREFIX))}
            self._recent.update(dict.fromkeys(unseen))
        guessed = unseen if self._mostly_new else set()
        found: set[str] = set()
        if groups := self._round(groups, guessed, found):
            until_settled(lambda left: self._round(left, set(), found), groups)
        if unseen:
            self._mostly_new = len(found & unseen) * 4 <= len(unseen)

    def _round(self, groups: Groups, guessed: set[str], found: set[str]) -> Groups:
        """One pass. Returns what has to be tried again, and adds the ids that exist to `found`."""
        stored = self._fetch([id for id in groups if id not in guessed])
        found.update(stored)
        merged = list(self._merge(groups, stored))
        docs = [doc for group in merged for doc in group["docs"]]
        rows = {row["id"]: row for row in self._database.save(docs)}
        again: Groups = {}
        for (id, uploads), group in zip(groups.items(), merged, strict=True):
            if rows.get(id, {}).get("error") == "forbidden" and len(uploads) > 1:
                # The validator saw only the sum of them. One by one, it refuses just the culprit.
                for upload in uploads:
                    until_settled(lambda alone: self._round(alone, set(), found), {id: [upload]})
                continue
            # Only a successful save proves a guess right.
            proven = id not in guessed or "rev" in rows.get(id, ())
            revisions = {doc["_id"]: doc["_rev"] for doc in stored.get(id, ())}
            if (
                left := _settle(id, uploads, group["results"], rows, revisions)
                if proven
                else uploads
            ):
                again[id] = left
        return again

    def _fetch(self, ids: list[str]) -> dict[str, list[Json]]:
        prefixes = [id for id in ids if id.startswith(INFO_PREFIX)]
        docs = self._database.fetch(id for id in ids if not id.startswith(INFO_PREFIX))
        latest = {"descending": True, "include_docs": True, "limit": LIMITS.info_history}
        histories = self._database.pages(
            "_all_docs", [{"startkey": f"{p}~", "endkey": p, **latest} for p in prefixes]
        )
        return {id: [doc] for id, doc in docs.items()} | {
            prefix: [row["doc"] for row in reversed(rows) if row["doc"]]
            for prefix, rows in zip(prefixes, histories, strict=True)
        }

    def _merge(self, groups: Groups, stored: dict[str, list[Json]]) -> Iterator[Json]:
        anonymous = any(upload.anonymous for uploads in groups.values() for upload in uploads)
        on = OWNED_CALLSIGNS if anonymous else None
        parts = (
            b'{"id":%b,"stored":%b,"uploads":[%b]}'
            % (
                orjson.dumps(id),
                orjson.dumps(stored.get(id, ())),
                b",".join([upload.encoded for upload in uploads]),
            )
            for id, uploads in groups.items()
        )
        configurations = self._configurations(groups)
        for some in lists(parts):
            body = b'{%b"groups":%b}' % (configurations, some)
            yield from self._database.call("archive", "merge", body, on)["groups"]

    def _configurations(self, groups: Groups) -> bytes:
        """The part of the handler's body that has it parse these sentences."""
        if raws := [uploads[0].raw for uploads in groups.values() if uploads[0].raw]:
            contents = self._catalogue.recent()
            if docs := contents.for_parser(contents.named_in(raws)):
                return b'"configurations":%b,' % orjson.dumps(docs)
        return b""


def _settle(
    group: str,
    uploads: list[Upload],
    results: list[Any],
    rows: dict[str, Json],
    revisions: dict[str, str],
) -> list[Upload]:
    """Give outcomes in order, up to the first upload whose save conflicted; return the rest."""
    for index, (upload, result) in enumerate(zip(uploads, results, strict=True)):
        id = group
        if not isinstance(result, str):
            if result["result"] == "refused":
                upload.refuse(result["error"], result["reason"])
                continue
            id, result = result["id"], result["result"]
        row = rows.get(id) or {"rev": revisions[id]}
        if "error" not in row:
            upload.outcome = Outcome(result, id, row["rev"])
        elif row["error"] == "conflict":
            return uploads[index:]
        else:
            upload.refuse("forbidden", row["reason"])
    return []

"""Switching to a design document only once its index is built.

An index belongs to the text of the views, not to a document's name. So one built under another
name is the live document's the moment that it has the same views.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress

from skyloft.couch import Database, Json
from skyloft.design.change import Change, index_of
from skyloft.design.document import views
from skyloft.errors import CouchError

#: Told a design document's name and how much of its index is built, from 0 to 1.
OnProgress = Callable[[str, float], None]

# An index that takes less than this to catch up with the writers is current.
_CURRENT_SECONDS = 0.3
_MAX_CATCH_UPS = 20
_SETTLE_SECONDS = 0.25
_LAST_READS_SECONDS = 1
_STAGED, _RETIRED = "-skyloft-staged", "-skyloft-retired"


def quietly(name: str, share: float) -> None:
    pass


def copies_of(id: str) -> list[str]:
    return [id + _STAGED, id + _RETIRED]


def build(change: Change, on_progress: OnProgress) -> None:
    """Build the wanted index beside the live one, going on with any build that was broken off."""
    database = change.database
    staged = _copy(database, change.id + _STAGED, change.wanted)
    retired = _copy(database, change.id + _RETIRED, change.live) if views(change.live) else None
    for _ in range(_MAX_CATCH_UPS):
        started = time.monotonic()
        query = _in_background(lambda: touch(database, staged))
        while not wait([query], timeout=0.25).done:
            if (share := _share_built(database, staged["_id"])) is not None:
                on_progress(change.name, share)
        query.result()
        # In a cluster the query returns with the first copy of each shard, not the last.
        if (
            time.monotonic() - started < _CURRENT_SECONDS
            and _share_built(database, staged["_id"]) is None
        ):
            break
    on_progress(change.name, 1)
    if retired:
        # Unless the old index is open under a second name, the switch fails the reads under way.
        # A name counts only if it is opened after CouchDB has dealt with its document's writing.
        time.sleep(_SETTLE_SECONDS)
        touch(database, retired, update="false")


def touch(database: Database, design: Json, **params: str) -> None:
    """Open a design document's index, and bring it up to date."""
    name = design["_id"].removeprefix("_design/")
    database.page(f"{name}/{views(design)[0]}", limit=1, reduce=False, **params)


def clean_up(change: Change) -> None:
    """Remove the copies, and the index files that nothing uses any more."""
    if copies := list(filter(None, map(change.database.get, copies_of(change.id)))):
        time.sleep(_LAST_READS_SECONDS)
        if change.wanted and views(change.wanted):
            # Opened under its live name first, or CouchDB would close it along with the copy.
            touch(change.database, change.wanted)
        for copy in copies:
            change.database.delete(copy)
    if copies or (views(change.live) and not views(change.wanted)):
        change.database.request("POST", "/_view_cleanup")


def _copy(database: Database, id: str, design: Json | None) -> Json:
    """Only the views are copied: a copy's validator would be live at once."""
    copy = {"_id": id, **index_of(design)}
    old = database.get(id)
    if index_of(old) != index_of(copy):
        database.put(copy | ({"_rev": old["_rev"]} if old else {}))
    return copy


def _in_background(work: Callable[[], None]) -> Future[None]:
    """On a daemon thread, so that Ctrl-C does not wait for the index."""
    future: Future[None] = Future()

    def run() -> None:
        try:
            work()
            future.set_result(None)
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _share_built(database: Database, id: str) -> float | None:
    """None if no shard is building, or if only a server admin could tell."""
    with suppress(CouchError):
        tasks = [
            task
            for task in database.couch.request("GET", "/_active_tasks")
            if task.get("design_document") == id and f"/{database.name}." in task["database"]
        ]
        if tasks:
            total = sum(task["total_changes"] for task in tasks)
            return float(sum(task["changes_done"] for task in tasks) / max(total, 1))
    return None

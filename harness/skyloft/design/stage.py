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
from skyloft.design.plan import DesignChange, index_of
from skyloft.errors import CouchError

#: Told a design document's name and how much of its index is built, from 0 to 1.
OnProgress = Callable[[str, float], None]

# An index that takes less than this to catch up with the writers is current.
_CURRENT_SECONDS = 0.3
_MAX_CATCH_UPS = 20


def staged_id(id: str) -> str:
    return f"{id}-skyloft-staged"


def build(change: DesignChange, on_progress: OnProgress) -> None:
    """Build the wanted index beside the live one, going on with any build that was broken off."""
    database = change.database
    # Only the views are staged: a staged validator would be live at once.
    staged = {"_id": staged_id(change.wanted["_id"]), **index_of(change.wanted)}
    old = database.get(staged["_id"])
    if index_of(old) != index_of(staged):
        database.put(staged | ({"_rev": old["_rev"]} if old else {}))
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


def touch(database: Database, design: Json) -> None:
    """Bring a design document's index up to date."""
    view = next(name for name in design["views"] if name != "lib")
    while True:
        try:
            database.page(f"{design['_id'].removeprefix('_design/')}/{view}", limit=1, reduce=False)
            return
        except CouchError as error:
            if error.error != "timeout":
                raise


def clean_up(change: DesignChange) -> None:
    """Remove the staged copy, and the index files that nothing uses any more."""
    if staged := change.database.get(staged_id(change.wanted["_id"])):
        if index_of(staged) == index_of(change.wanted):
            # Opened under its live name first, or CouchDB would close it along with the copy.
            touch(change.database, change.wanted)
        change.database.delete(staged)
        change.database.request("POST", "/_view_cleanup")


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

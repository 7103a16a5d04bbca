"""Getting back the documents that compaction hid, on a node that last ran without `snappy.erl`.

Only the tree of ids was garbled. Compaction builds that anew from the tree of sequences, which is
sound, so one more compaction finds every document again.
"""

import logging
import time
from pathlib import Path

from skyloft.couch import Couch, Database

log = logging.getLogger(__name__)
_NEEDED = "needs-compaction"


def ran_without_cure(folder: Path) -> bool:
    """Asked before the node starts, while `couchdb.ini` still tells how it ran last."""
    ini = folder / "couchdb.ini"
    return (folder / "data").exists() and not (ini.exists() and b"snappy.erl" in ini.read_bytes())


def prepare(folder: Path) -> None:
    """While the node is stopped. A compaction that was broken off would resume with garbled ids."""
    for unfinished in (folder / "data").rglob("*.couch.compact*"):
        unfinished.unlink()
    (folder / _NEEDED).touch()


def finish(folder: Path, url: str) -> None:
    if not (folder / _NEEDED).exists():
        return
    if failed := compact_all(url):
        log.warning("CouchDB could not compact %s; the next `up` tries again.", failed[0])
    else:
        (folder / _NEEDED).unlink()


def compact_all(url: str) -> list[str]:
    """Compact each of a node's files, wait for the end, and return those for which that failed."""
    node = Couch(url)
    return [
        name for name in node.request("GET", "/_node/_local/_all_dbs") if not _compact(node, name)
    ]


def _compact(node: Couch, name: str) -> bool:
    # Asked of a whole database, a compaction may not have begun when the reply comes.
    shard = f"/_node/_local{Database(node, name).path}"
    start = node.request("GET", shard)["update_seq"]
    node.request("POST", f"{shard}/_compact", {})
    while (info := node.request("GET", shard))["compact_running"]:
        time.sleep(0.01)
    return bool(info["compacted_seq"] >= start)

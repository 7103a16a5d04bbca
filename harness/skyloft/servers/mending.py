"""Getting back the documents that compaction hid, on a node that last ran without `snappy.erl`.

Only the tree of ids was garbled. Compaction builds that anew from the tree of sequences, which is
sound, so one more compaction finds every document again.
"""

import time
from pathlib import Path

from skyloft.couch import Couch, Database

_NEEDED = "needs-compaction"


def note_if_needed(folder: Path) -> None:
    """Before a node starts, while `couchdb.ini` still tells how it ran last."""
    ini = folder / "couchdb.ini"
    if (folder / "data").exists() and not (ini.exists() and b"snappy.erl" in ini.read_bytes()):
        (folder / _NEEDED).touch()


def mend_if_noted(folder: Path, url: str) -> None:
    if (folder / _NEEDED).exists():
        compact_all(url)
        (folder / _NEEDED).unlink()


def compact_all(url: str) -> None:
    """Compact each of a node's files, and wait for the end."""
    node = Couch(url)
    for name in node.request("GET", "/_node/_local/_all_dbs"):
        # Asked of a whole database, a compaction may not have begun when the reply comes.
        shard = f"/_node/_local{Database(node, name).path}"
        node.request("POST", f"{shard}/_compact", {})
        while node.request("GET", shard)["compact_running"]:
            time.sleep(0.01)

"""Getting back the documents that compaction hid, in a state folder from before `snappy.erl`.

Only the tree of ids was garbled. Compaction builds that anew from the tree of sequences, which is
sound, so one more compaction finds every document again.
"""

import time
from pathlib import Path

from skyloft.couch import Couch, Database


def mend_once(home: Path, couch: Couch) -> None:
    done = home / "couchdb" / "mended"
    if not done.exists():
        for name in couch.request("GET", "/_all_dbs"):
            compact(Database(couch, name))
        done.touch()


def compact(database: Database) -> None:
    """Compact a database, and wait for the end."""
    database.request("POST", "/_compact", {})
    while database.request("GET")["compact_running"]:
        time.sleep(0.02)

"""Making sure that a server gives back what it is given.

In conda-forge's CouchDB 3.3.1, snappy decompression garbles a short pattern that repeats, such as
a list of equal readings, with no error. The servers that skyloft starts do not use snappy. Any
other that does is tried first.
"""

import logging
import secrets
from urllib.parse import quote

from skyloft.couch import Couch, Database
from skyloft.errors import CouchError

log = logging.getLogger(__name__)
_SETTING = "/_node/{}/_config/couchdb/file_compression"
_PATTERNS = ["abcdefghijk"[:length] * 40 for length in (3, 5, 7, 11)]


def avoid_faulty_compression(couch: Couch) -> None:
    """Turn compression off on every node, if it damages documents."""
    compression = couch.request("GET", "/_node/_local/_config/couchdb").get("file_compression")
    if compression in {None, "snappy"} and not _round_trips(couch):
        for node in couch.request("GET", "/_membership")["all_nodes"]:
            couch.request("PUT", _SETTING.format(quote(node)), "none")
        log.warning(
            "This CouchDB's snappy compression damages documents, so its file_compression is now "
            "none. Databases that exist already follow after a restart."
        )


def _round_trips(couch: Couch) -> bool:
    scratch = Database(couch, f"skyloft_probe_{secrets.token_hex(4)}")
    scratch.create()
    try:
        scratch.put({"_id": "probe", "patterns": _PATTERNS})
        return (scratch.get("probe") or {}).get("patterns") == _PATTERNS
    except CouchError:
        return False
    finally:
        scratch.request("DELETE")

"""Making sure that a server gives back what it is given.

In conda-forge's CouchDB 3.3.1, snappy decompression garbles a short pattern that repeats, such as
a list of equal readings, with no error. The servers that skyloft starts are cured of that. Any
other that uses snappy is tried first, and its settings are left to its owner.
"""

import secrets
from contextlib import suppress
from urllib.parse import quote

from skyloft.couch import Couch, Database
from skyloft.errors import CouchError, SkyloftError, Unavailable

_SETTING = "/_node/{}/_config/couchdb/file_compression"
_PATTERNS = ["abcdefghijk"[:length] * 40 for length in (3, 5, 7, 11)]


def verify(couch: Couch) -> None:
    """Refuse a server whose compression damages documents."""
    if _may_use_snappy(couch) and not _round_trips(couch):
        raise SkyloftError(
            f"the snappy compression of CouchDB at {couch.address} damages documents, so nothing "
            "was deployed; set `file_compression = none` under [couchdb] on each node and restart "
            "it or, to keep ids safe in compaction too, use Apache's own build or `skyloft up`"
        )


def _may_use_snappy(couch: Couch) -> bool:
    # It is the default, and a hosted server may not show its settings.
    with suppress(CouchError, Unavailable):
        nodes = couch.request("GET", "/_membership")["all_nodes"]
        return any(couch.request("GET", _SETTING.format(quote(n))) == "snappy" for n in nodes)
    return True


def _round_trips(couch: Couch) -> bool:
    scratch = Database(couch, f"skyloft_probe_{secrets.token_hex(4)}")
    scratch.create()
    try:
        scratch.put({"_id": "probe", "patterns": _PATTERNS})
        return (scratch.get("probe") or {}).get("patterns") == _PATTERNS
    except CouchError:
        return False
    finally:
        scratch.drop()

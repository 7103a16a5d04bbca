"""What a deploy replaced, kept for `rollback`.

It is an attachment on the design document. So it is written in the same step as the switch, only
admins can alter it, and it rebuilds no index.
"""

import base64
import hashlib
from dataclasses import asdict, dataclass

import orjson

from skyloft.couch import Json
from skyloft.design.plan import DesignChange

_ATTACHMENT = "skyloft-previous.json"


@dataclass(frozen=True)
class Note:
    """Design documents that one deploy changed share its `number` and `release`."""

    number: int = 0
    #: A hash of everything that was deployed. Empty once it has been rolled back.
    release: str = ""
    previous: Json | None = None

    def attachments(self) -> Json:
        data = base64.b64encode(orjson.dumps(asdict(self))).decode()
        return {_ATTACHMENT: {"content_type": "application/json", "data": data}}


def read(change: DesignChange) -> Note:
    if _ATTACHMENT not in (change.live or {}).get("_attachments", {}):
        return Note()
    return Note(**change.database.request("GET", f"/{change.wanted['_id']}/{_ATTACHMENT}"))


def next_deploy(changes: list[DesignChange]) -> tuple[int, str]:
    """A number and release for these documents. A deploy that was broken off keeps its own."""
    text = orjson.dumps([change.wanted for change in changes], option=orjson.OPT_SORT_KEYS)
    release = hashlib.sha256(text).hexdigest()
    last = max(map(read, changes), key=lambda note: note.number)
    return last.number + (last.release != release), release

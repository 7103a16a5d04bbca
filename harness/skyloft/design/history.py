"""Whose a design document is, and what it replaced, kept for `rollback`.

The note is an attachment on the design document, or on the tombstone of one that was removed. So
it is written in the same step as the switch, only admins can alter it, and it rebuilds no index.
"""

import base64
import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

import orjson

from skyloft.couch import Json

ATTACHMENT = "skyloft-deploy.json"
# skyloft 0.1.0 deployed only its own project, and fails on a note of this name with more fields.
_FIRST_ATTACHMENT = "skyloft-previous.json"
ATTACHMENTS = {ATTACHMENT, _FIRST_ATTACHMENT}


@dataclass(frozen=True)
class Note:
    """Design documents that one deploy changed share its `number` and `release`."""

    number: int = 0
    #: A hash of everything that was deployed. Empty once it has been rolled back.
    release: str = ""
    #: The document that was replaced, if there was one, and the label that it had.
    previous: Json | None = None
    previous_label: Json = field(default_factory=dict)
    #: Whatever the caller of the deploy wanted remembered. None if the note is from 0.1.0.
    label: Json | None = field(default_factory=dict)
    project: str = ""
    env: str = ""
    #: The project's databases: each one's name on the server, under the name of its folders.
    databases: dict[str, str] = field(default_factory=dict)

    def encoded(self) -> bytes:
        return orjson.dumps(asdict(self))


def read(doc: Json | None) -> Note:
    """The note on a document that was fetched with its attachments."""
    attachments = (doc or {}).get("_attachments", {})
    for name, implied in (
        (ATTACHMENT, {}),
        (_FIRST_ATTACHMENT, {"project": "skyloft", "label": None}),
    ):
        if name in attachments:
            found = orjson.loads(base64.b64decode(attachments[name]["data"])) | implied
            return Note(**{key: found[key] for key in found.keys() & Note.__annotations__})
    return Note()


def latest(notes: Iterable[Note]) -> Note:
    return max(notes, key=lambda note: note.number, default=Note())


def fingerprint(value: object) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()

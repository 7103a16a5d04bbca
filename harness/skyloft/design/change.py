"""One document as it is on the server and as it is wanted, and the difference between them."""

import base64
import difflib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from skyloft.couch import Database, Json
from skyloft.design import history
from skyloft.design.document import places, views

_COUCHAPP_BOOKKEEPING = ("manifest", "objects", "signatures", "length")


def content(doc: Json | None) -> Json | None:
    """A document without what CouchDB, couchapp and a deploy add to it. None if it is deleted."""
    if doc is None or doc.get("_deleted"):
        return None
    found = {key: value for key, value in doc.items() if key not in ("_rev", "_attachments")}
    if isinstance(about := found.get("couchapp"), dict):
        found["couchapp"] = {key: about[key] for key in about if key not in _COUCHAPP_BOOKKEEPING}
        if not found["couchapp"]:
            del found["couchapp"]
    for name, each in doc.get("_attachments", {}).items():
        if name not in history.ATTACHMENTS:
            kept = {"content_type": each.get("content_type"), "data": each.get("data", "")}
            found.setdefault("_attachments", {})[name] = kept
    return found


def index_of(doc: Json | None) -> Json:
    """The parts of a design document that its index depends on."""
    parts = {key: doc[key] for key in ("language", "views", "options") if doc and key in doc}
    return {"language": "javascript"} | parts


def texts(doc: Json | None) -> dict[str, str]:
    """What there is to compare at each place. Machines guess different types for an attachment."""
    fields = content(doc) or {}
    found = {
        f"_attachments/{name}": _readable(each["data"])
        for name, each in fields.pop("_attachments", {}).items()
    }
    for place, value in places(fields):
        found[place] = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    return found


def _readable(data: str) -> str:
    try:
        return base64.b64decode(data).decode()
    except UnicodeDecodeError:
        return f"(binary, {history.fingerprint(data)[:16]})"


def essence(doc: Json | None) -> Json | None:
    """Equal for two documents unless one has to be written in place of the other."""
    if found := content(doc):
        attachments = found.get("_attachments", {})
        found["_attachments"] = {name: each["data"] for name, each in attachments.items()}
    return found


@dataclass(frozen=True)
class Change:
    """`stored` may be a tombstone. With no `wanted`, the document is to go."""

    database: Database
    id: str
    stored: Json | None
    wanted: Json | None

    @property
    def name(self) -> str:
        return f"{self.database.name}/{self.id}"

    @cached_property
    def live(self) -> Json | None:
        return content(self.stored)

    @cached_property
    def note(self) -> history.Note:
        return history.read(self.stored)

    @cached_property
    def changes(self) -> bool:
        return history.fingerprint(essence(self.live)) != history.fingerprint(essence(self.wanted))

    @property
    def rebuilds(self) -> bool:
        return bool(views(self.wanted)) and index_of(self.live) != index_of(self.wanted)

    def edited(self) -> set[str]:
        """The wanted places whose text differs from the live one's."""
        return {place for place, _ in texts(self.wanted).items() - texts(self.live).items()}

    def diff(self) -> Iterator[str]:
        if self.live is None:
            yield f"+++ {self.name} (new)"
        elif self.wanted is None:
            yield f"--- {self.name} (removed)"
        else:
            yield from diff(self.name, self.live, self.wanted)

    def write(self, attachments: Json | None = None) -> None:
        doc: Json = dict(self.wanted or {"_id": self.id, "_deleted": True})
        if self.stored and self.live:
            doc["_rev"] = self.stored["_rev"]
        if attachments:
            doc["_attachments"] = doc.get("_attachments", {}) | attachments
        self.database.put(doc)


def diff(name: str, live: Json, wanted: Json) -> Iterator[str]:
    sides = texts(live), texts(wanted)
    for place in sorted(sides[0].keys() | sides[1].keys()):
        old, new = (side.get(place, "").splitlines() for side in sides)
        title = f"{name}/{place}"
        yield from difflib.unified_diff(old, new, title, title, "live", "new", lineterm="")

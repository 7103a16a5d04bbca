"""A design document, and where each of its parts came from.

A *place* is a path within the document, such as `views/by_name/map`.
"""

import base64
import json
import mimetypes
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from skyloft.couch import Json
from skyloft.errors import SkyloftError

VALIDATOR = "validate_doc_update"
#: The places at which CouchDB looks for a function.
FUNCTION = re.compile(
    rf"{VALIDATOR}|rewrites|(updates|filters|shows|lists)/[^/]+|views/(?!lib/)[^/]+/(map|reduce)"
)


class Origin(NamedTuple):
    file: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass
class Design:
    """`id` is any document's, since couchapp reads the folders in `_docs` in the same way."""

    id: str
    texts: dict[str, str] = field(default_factory=dict)
    #: The source file behind each place.
    files: dict[str, str] = field(default_factory=dict)
    #: Where each line came from, for the places into which a macro has put other files.
    lines: dict[str, list[Origin]] = field(default_factory=dict)
    attachments: dict[str, bytes] = field(default_factory=dict)
    #: The ordinary documents in its `_docs` folder.
    seeds: list[Json] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.id.removeprefix("_design/")

    def add(self, place: str, file: str, text: str) -> None:
        for other, its_file in self.files.items():
            if f"{place}/".startswith(f"{other}/") or other.startswith(f"{place}/"):
                raise SkyloftError(f"{file} and {its_file} would both be {min(place, other)}")
        if file.endswith(".json"):
            parse_json(file, text)
        self.texts[place], self.files[place] = text, file

    def origin(self, place: str, line: int | None = None) -> Origin:
        if line and place in self.lines:
            return self.lines[place][min(line, len(self.lines[place])) - 1]
        if place in self.files:
            return Origin(self.files[place], line and min(line, self.texts[place].count("\n") + 1))
        # It is a part of a JSON file.
        return self.origin(place.rpartition("/")[0]) if "/" in place else Origin(self.id)

    def document(self) -> Json:
        document: Json = {"_id": self.id}
        for place, text in sorted(self.texts.items()):
            is_json = self.files.get(place, "").endswith(".json")
            put(document, place, json.loads(text) if is_json else text)
        for name, data in self.attachments.items():
            document.setdefault("_attachments", {})[name] = attachment(name, data)
        return document


def attachment(name: str, data: bytes) -> Json:
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return {"content_type": kind, "data": base64.b64encode(data).decode()}


def parse_json(file: str, text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise SkyloftError(f"{file}:{error.lineno}: this is not JSON: {error.msg}") from None


def put(document: Json, place: str, value: Any) -> None:
    *parents, leaf = place.split("/")
    for parent in parents:
        document = document.setdefault(parent, {})
    document[leaf] = value


def places(value: Any, place: str = "") -> Iterator[tuple[str, Any]]:
    """Every value in a document that is not an object."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from places(item, f"{place}/{key}" if place else key)
    else:
        yield place, value


def strings(document: Json) -> dict[str, str]:
    return {place: value for place, value in places(document) if isinstance(value, str)}


def functions(document: Json) -> dict[str, str]:
    """The JavaScript that CouchDB calls, which leaves out built-in reducers such as `_sum`."""
    if document.get("language", "javascript") != "javascript":
        return {}
    return {
        place: text
        for place, text in strings(document).items()
        if FUNCTION.fullmatch(place) and not (place.endswith("/reduce") and text.startswith("_"))
    }


def views(document: Json | None) -> list[str]:
    return [name for name in (document or {}).get("views", {}) if name != "lib"]

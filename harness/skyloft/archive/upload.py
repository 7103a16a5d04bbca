"""A message on its way to the `merge` handler.

Python works out only where a message is going. Whether it is any good is for the handler to say.
"""

import hashlib
import json
import uuid
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from skyloft.archive.records import Outcome
from skyloft.couch import Json
from skyloft.policy import INFO_PREFIX, LIMITS

#: One of our messages, the body of habitat's `add_listener`, or one of habitat's other documents.
Form = Literal["message", "add_listener", "document"]


def _convert(value: object) -> str | float:
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, datetime):
        return value.isoformat()
    raise TypeError(f"a {type(value).__name__} has no JSON form")


# Not orjson, which would silently turn NaN into null.
_encode = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_convert
).encode


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def sentence_id(raw: str) -> str:
    """The id of the document for this base64 text."""
    return _hash(raw)


def _group(body: Any, form: Form) -> str:
    """The id of the document that a message is for, or the prefix of a callsign's information."""
    if isinstance(body, dict):
        data = body["data"] if isinstance(body.get("data"), dict) else {}
        type = "" if form == "add_listener" else str(body.get("type")).lower()
        if type.startswith("listener_info"):
            callsign = body.get("callsign") or data.get("callsign")
            return f"{INFO_PREFIX}{_hash(str(callsign))[:32]}:"
        if form == "document":
            id = body.get("_id")
            if isinstance(id, str) and id[:1].isalnum() and id.isprintable() and ":" not in id:
                return id
        elif type != "listener_telem":
            return sentence_id(str(data.get("_raw")))
    return uuid.uuid4().hex


class Upload:
    """`outcome` is set once it is stored or refused; `failure`, if CouchDB could not be reached."""

    __slots__ = ("anonymous", "encoded", "failure", "group", "outcome", "raw")

    def __init__(
        self, body: Any, form: Form = "message", sender: Json | None = None, live: bool = False
    ) -> None:
        """`sender` is the user context to hold the message to, if not the writing account's.

        `live` says that `time_uploaded` is what the sender's clock shows now.
        """
        self.outcome: Outcome | None = None
        self.failure: Exception | None = None
        self.anonymous = sender is not None and sender["name"] is None
        self.group = ""
        self.encoded = b""
        #: The sentence in base64, if it has one.
        self.raw: str | None = None
        try:
            # Bytes that were not UTF-8 go out as JSON escapes, for the handler to name the field.
            text = _encode(body).encode(errors="backslashreplace")
        except (TypeError, ValueError, RecursionError) as error:
            self.refuse("bad_request", f"the message is not JSON: {error}")
            return
        if len(text) > LIMITS.message_bytes:
            limit = LIMITS.message_bytes
            self.refuse("too_large", f"the message is over the limit of {limit} bytes")
            return
        self.group = _group(body, form)
        if isinstance(body, dict) and isinstance(body.get("data"), dict):
            raw = body["data"].get("_raw")
            self.raw = raw if isinstance(raw, str) else None
        self.encoded = b'{"body":%b%b%b%b}' % (
            text,
            b',"live":true' if live else b"",
            b"" if form == "message" else b',"form":"%b"' % form.encode(),
            b"" if sender is None else b',"sender":%b' % _encode(sender).encode(),
        )

    def refuse(self, error: str, reason: str) -> None:
        self.outcome = Outcome("refused", error=error, reason=reason)

    @property
    def done(self) -> bool:
        return self.outcome is not None or self.failure is not None

    def result(self) -> Outcome:
        if self.outcome is None:
            raise self.failure or RuntimeError("the upload is still on its way")
        return self.outcome

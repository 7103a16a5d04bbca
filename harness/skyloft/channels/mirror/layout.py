"""Which Redis keys a document gives."""

from typing import Literal

from skyloft.couch import Json

CHID_OF_TOKEN = "token:lookup:"
CHANNEL_OF_CHID = "chid:lookup:"
CHIDS_OF_UAID = "uaid:lookup:"
PENDING_OF_CHID = "ack:"
PENDING_OF_UAID = "acks:"

#: A key's type and name, and its value: the text, a member, or a hash's fields and values in turn.
#: Where several documents give one string or hash, the longest value counts, then the highest.
Fact = tuple[Literal["string", "set", "hash"], str, list[str]]


def facts(doc: Json | None) -> list[Fact]:
    if not doc or doc.get("_deleted") or doc.get("type") not in ("channel", "ack"):
        return []
    chid, uaid, token, version = doc["chid"], doc["uaid"], doc["token"], doc["version"]
    if doc["type"] == "ack":
        return [
            ("string", PENDING_OF_CHID + chid, [version]),
            ("set", PENDING_OF_UAID + uaid, [chid]),
        ]
    return [
        ("string", token, [version]),
        ("string", CHID_OF_TOKEN + token, [chid]),
        ("hash", CHANNEL_OF_CHID + chid, ["token", token, "uaid", uaid]),
        ("set", CHIDS_OF_UAID + uaid, [chid]),
    ]


def redacted(key: str) -> str:
    """A key's name with most of any token left out."""
    prefix = CHID_OF_TOKEN if key.startswith(CHID_OF_TOKEN) else ""
    token = key.removeprefix(prefix)
    return key if ":" in token else f"{prefix}{token[: min(6, len(token) // 3)]}..."

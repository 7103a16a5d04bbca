"""What the archive gives back."""

import base64
from dataclasses import dataclass
from typing import Any, Literal

Result = Literal["created", "updated", "unchanged", "refused"]


def sentence_text(data: dict[str, Any]) -> str:
    """The sentence in a document's `data`, for people to read."""
    return base64.b64decode(data.get("_raw", "")).decode(errors="replace").strip()


@dataclass(slots=True)
class Outcome:
    """What became of one message. A refusal has an `error` (its kind) and a `reason`."""

    result: Result
    id: str | None = None
    rev: str | None = None
    error: str | None = None
    reason: str | None = None

    @property
    def ok(self) -> bool:
        return self.result != "refused"

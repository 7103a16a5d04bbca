"""Browsers that have signed in.

A session's login is split in two with a one-time pad: the browser's cookie holds one half, and a
file holds the other. Neither says anything alone, so a session outlives a restart of the gateway
with no password stored, and removing the file ends it for good.
"""

import hashlib
import secrets
import time
from pathlib import Path

from skyloft.state import write_private

LIFE_SECONDS = 30 * 24 * 3600
SESSIONS_OF_AN_ACCOUNT = 200


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _combine(one: bytes, other: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(one, other, strict=True))


class Sessions:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        #: Browsers share cookies between a host's ports, so each state folder has its own name.
        self.cookie = f"skyloft-{_digest(str(folder))[:8]}"

    def open(self, account: str, login: str) -> str:
        """The token of a new session. The account's oldest sessions make room for it."""
        owner, pad = _digest(account)[:16], secrets.token_bytes(len(login))
        token = f"{owner}{pad.hex()}"
        others = sorted(self._folder.glob(f"{owner}-*"), key=lambda file: -file.stat().st_mtime)
        for file in others[SESSIONS_OF_AN_ACCOUNT - 1 :]:
            file.unlink()
        write_private(self._file(token), _combine(login.encode(), pad).hex())
        return token

    def login(self, token: str) -> str | None:
        """The login that a session was opened with, while it lasts."""
        if not token:
            return None
        file = self._file(token)
        try:
            if time.time() - file.stat().st_mtime > LIFE_SECONDS:
                return None
            return _combine(bytes.fromhex(file.read_text()), bytes.fromhex(token[16:])).decode()
        except (OSError, ValueError):
            return None

    def close(self, token: str) -> None:
        self._file(token).unlink(missing_ok=True)

    def _file(self, token: str) -> Path:
        owner = token[:16] if token[:16].isalnum() else ""
        return self._folder / f"{owner}-{_digest(token)}"

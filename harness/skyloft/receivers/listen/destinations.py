"""Where `listen` sends: the archive on this machine, or a gateway."""

import gzip
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Protocol
from urllib.parse import unquote_to_bytes

import orjson
import requests

from skyloft.archive.records import Outcome
from skyloft.archive.store import Store
from skyloft.couch import Json
from skyloft.couch.client import new_session, split_address, without_login
from skyloft.errors import LoginFailed, SkyloftError, Unavailable
from skyloft.settings import Settings

_CONNECT_AND_READ_SECONDS = (5, 30)


class Destination(Protocol):
    #: Safe to print.
    name: str

    def send(self, messages: Sequence[Json]) -> list[Outcome]:
        """Raises `SkyloftError` unless every message has been stored or refused."""


class Local:
    def __init__(self, load: Callable[[], Settings]) -> None:
        settings = load()
        if not settings.couchdb_urls:
            raise SkyloftError("there is no archive here; run `skyloft up`, or give --to URL")
        self.name = f"the archive {settings.archive_db}"
        self._load = load
        self._store: Store | None = None

    def send(self, messages: Sequence[Json]) -> list[Outcome]:
        self._store = self._store or Store(self._load())
        try:
            return self._store.add_many(messages)
        except SkyloftError:
            self._store.database.couch.close()
            self._store = None  # CouchDB may come back on another port.
            raise


class Gateway:
    def __init__(self, url: str) -> None:
        parts = split_address(url, "--to looks like https://NAME:PASSWORD@balloons.example.org/")
        self.name = without_login(parts)
        self._session = new_session()
        if parts.username:
            login = unquote_to_bytes(parts.username), unquote_to_bytes(parts.password or "")
            self._session.auth = requests.auth.HTTPBasicAuth(*login)

    def send(self, messages: Sequence[Json]) -> list[Outcome]:
        # From this, the archive can tell how wrong the clock is that dated the messages.
        clock = {"time_uploaded": datetime.now(UTC)}
        try:
            reply = self._session.post(
                f"{self.name}/messages",
                gzip.compress(orjson.dumps([message | clock for message in messages]), 3),
                headers={"Content-Type": "application/json", "Content-Encoding": "gzip"},
                timeout=_CONNECT_AND_READ_SECONDS,
                allow_redirects=False,
            )
        except requests.exceptions.SSLError:
            raise Unavailable(f"TLS to {self.name} failed; check its certificate") from None
        except requests.RequestException:
            raise Unavailable(f"{self.name} is out of reach") from None
        if reply.status_code == 413 and (half := len(messages) // 2):
            return self.send(messages[:half]) + self.send(messages[half:])
        return self._outcomes(reply, len(messages))

    def _outcomes(self, reply: requests.Response, count: int) -> list[Outcome]:
        try:
            answer = reply.json()
            if reply.status_code == 200 and isinstance(answer, list) and len(answer) == count:
                return [
                    Outcome(each["result"], error=each.get("error"), reason=each.get("reason"))
                    for each in answer
                ]
            reason = str(answer["reason"])[:200]
        except (ValueError, KeyError, TypeError):
            # Such as a hotel's or a hotspot's sign-in page.
            raise Unavailable(
                f"{self.name} answered {reply.status_code}, but not as a skyloft gateway does"
            ) from None
        kind = LoginFailed if reply.status_code in {401, 403} else Unavailable
        raise kind(f"{self.name} answered {reply.status_code}: {reason}")

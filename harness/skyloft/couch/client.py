"""Requests to a CouchDB server or cluster: sessions, fail-over and errors."""

import re
import threading
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import SplitResult, quote, unquote, urlencode, urlsplit

import orjson
import urllib3

from skyloft.errors import Conflict, CouchError, LoginFailed, NotFound, SkyloftError, Unavailable

Json = dict[str, Any]

CONNECT_SECONDS = 3
READ_SECONDS = 60
_JSON_PARAMETERS = {"key", "keys", "startkey", "endkey"}
_SESSION_COOKIE = re.compile(r"AuthSession=[^;]+")


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip())
        split_badly = "@" in parts.path + parts.query + parts.fragment
        if (
            parts.scheme in {"http", "https"}
            and parts.hostname
            and parts.port != 0
            and not split_badly
        ):
            return parts
    except ValueError:
        pass
    # The address is not repeated, since there is no telling which part of it is the password.
    raise SkyloftError(
        "a CouchDB address looks like http://name:password@host:5984, "
        "with any / ? # or @ in the password percent-encoded"
    )


def _query(params: Mapping[str, Any]) -> str:
    return urlencode(
        {
            name: value
            if isinstance(value, str) and name not in _JSON_PARAMETERS
            else orjson.dumps(value)
            for name, value in params.items()
            if value is not None
        }
    )


class Couch:
    """A CouchDB server, or several nodes of one cluster. Safe to share between threads."""

    def __init__(self, urls: str | Sequence[str], patience: float = READ_SECONDS) -> None:
        """A connection that is silent for `patience` seconds counts as lost."""
        self._patience = patience
        nodes = [_split(url) for url in ([urls] if isinstance(urls, str) else urls)]
        self.name = unquote(nodes[0].username or "")
        self._password = unquote(nodes[0].password or "")
        #: The nodes' addresses without credentials, safe to print.
        self.addresses = [
            f"{node.scheme}://{node.netloc.rpartition('@')[2]}{node.path.rstrip('/')}"
            for node in nodes
        ]
        self._node = 0
        self._cookie = ""
        self._login_lock = threading.Lock()
        self._pool = urllib3.PoolManager(maxsize=32, retries=False)

    def __repr__(self) -> str:
        return f"Couch({self.address!r})"

    @property
    def address(self) -> str:
        """The node in use, without credentials."""
        return self.addresses[self._node]

    def urls_for(self, name: str, password: str) -> tuple[str, ...]:
        """The addresses of the same nodes, for another account."""
        login = f"://{quote(name, safe='')}:{quote(password, safe='')}@"
        return tuple(address.replace("://", login, 1) for address in self.addresses)

    def user(self) -> Json:
        """The `name` and `roles` of this account, as the server sees them now."""
        for _ in range(2):
            user: Json = self.request("GET", "/_session")["userCtx"]
            if user["name"] or not self.name:
                break
            self._log_in(self._cookie)
        return user

    def close(self) -> None:
        self._pool.clear()

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> Any:
        """Send `body` (JSON, or bytes that hold JSON) and return the JSON reply.

        A request whose reply is lost is sent again, so it must be safe to repeat. Writes that
        name their document are: the second one conflicts.
        """
        if params:
            path = f"{path}?{_query(params)}"
        data = body if body is None or isinstance(body, bytes) else orjson.dumps(body)
        if self.name and not self._cookie:
            self._log_in("")
        cookie = self._cookie
        reply = self._send(method, path, data, {"Cookie": cookie, **(headers or {})}, timeout)
        if reply.status == 401 and self.name:
            # The session has expired. Log in once; a second 401 is a real refusal.
            self._log_in(cookie)
            fresh = {"Cookie": self._cookie, **(headers or {})}
            reply = self._send(method, path, data, fresh, timeout)
        return self._read(reply)

    def _log_in(self, stale_cookie: str) -> None:
        with self._login_lock:
            if self._cookie != stale_cookie:
                return
            login = orjson.dumps({"name": self.name, "password": self._password})
            reply = self._send("POST", "/_session", login, {}, None)
            if reply.status == 403:
                raise Unavailable(
                    f"CouchDB has locked {self.name!r} out after wrong passwords; wait five minutes"
                )
            if reply.status == 401:
                raise LoginFailed(
                    f"CouchDB at {self.address} refused the password for {self.name!r}; "
                    "check the name and password in the address"
                )
            self._read(reply)

    def _send(
        self,
        method: str,
        path: str,
        data: bytes | None,
        headers: dict[str, str],
        timeout: float | None,
    ) -> urllib3.BaseHTTPResponse:
        headers = {"Content-Type": "application/json", "Accept": "application/json", **headers}
        limits = urllib3.Timeout(connect=CONNECT_SECONDS, read=timeout or self._patience)
        first = self._node
        # One try more than there are nodes, as a kept-alive connection may just have been closed.
        for step in range(len(self.addresses) + 1):
            node = (first + step) % len(self.addresses)
            try:
                reply = self._pool.urlopen(
                    method,
                    self.addresses[node] + path,
                    body=data,
                    headers=headers,
                    timeout=limits,
                    redirect=False,
                )
            except urllib3.exceptions.HTTPError as error:
                cause = error
                self._pool.clear()  # The other kept-alive connections are as good as dead.
                silent = isinstance(error, urllib3.exceptions.TimeoutError)
                if silent and step + 1 >= len(self.addresses):
                    break
                continue
            self._node = node
            if self.name and (
                renewed := _SESSION_COOKIE.search(reply.headers.get("Set-Cookie", ""))
            ):
                self._cookie = renewed[0]
            return reply
        if isinstance(cause, urllib3.exceptions.SSLError):
            raise Unavailable(f"TLS to CouchDB at {self.address} failed: {cause}") from cause
        raise Unavailable(
            f"CouchDB at {', '.join(self.addresses)} does not answer; "
            "start it (`skyloft up`) or check SKYLOFT_COUCHDB_URL"
        ) from cause

    def _read(self, reply: urllib3.BaseHTTPResponse) -> Any:
        if reply.status in {502, 503, 504}:
            raise Unavailable(f"CouchDB at {self.address} is unavailable ({reply.status})")
        if reply.status < 300 and reply.headers.get("Content-Type") == "text/plain":
            return reply.data.decode()
        try:
            answer = orjson.loads(reply.data)
        except orjson.JSONDecodeError:
            raise SkyloftError(
                f"{self.address} answered {reply.status} without JSON; is it really CouchDB?"
            ) from None
        if reply.status < 300:
            return answer
        if not isinstance(answer, dict):
            # `_bulk_docs` answers so when a shard fails. Some of its documents may be saved.
            raise Unavailable(f"CouchDB at {self.address} failed part of a write ({reply.status})")
        kind = {404: NotFound, 409: Conflict}.get(reply.status, CouchError)
        reason = " ".join(str(answer.get("reason", "")).split())[:500]
        if reason == "Database does not exist.":
            reason += " Run `skyloft deploy`."
        raise kind(reply.status, str(answer.get("error", "error"))[:100], reason)

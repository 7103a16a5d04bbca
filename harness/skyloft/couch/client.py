"""Requests to a CouchDB server or cluster: sessions, fail-over and errors."""

import ssl
import threading
from collections.abc import Mapping, Sequence
from http.cookiejar import DefaultCookiePolicy
from typing import Any
from urllib.parse import SplitResult, quote, unquote, urlencode, urlsplit

import orjson
import requests
from requests.adapters import HTTPAdapter
from requests.auth import HTTPBasicAuth

from skyloft.errors import Conflict, CouchError, LoginFailed, NotFound, SkyloftError, Unavailable

Json = dict[str, Any]

CONNECT_SECONDS = 3
READ_SECONDS = 60
_JSON_PARAMETERS = {"key", "keys", "startkey", "endkey"}


def split_address(url: str, example: str) -> SplitResult:
    """The parts of an HTTP address. `example` starts the error, which says what one looks like."""
    try:
        parts = urlsplit(url.strip())
        split_badly = "@" in parts.path + parts.query + parts.fragment
        if (
            parts.scheme in {"http", "https"}
            and (parts.hostname or "").encode("idna")
            and parts.port != 0
            and not split_badly
        ):
            return parts
    except ValueError:
        pass
    # The address is not repeated, since there is no telling which part of it is the password.
    raise SkyloftError(f"{example}, with any / ? # or @ in the password percent-encoded")


def without_login(parts: SplitResult) -> str:
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def new_session() -> requests.Session:
    """One that trusts this machine's own authorities, which `requests` would not."""
    session = requests.Session()
    session.verify = ssl.get_default_verify_paths().cafile or True
    return session


def with_login(address: str, name: str, password: str) -> str:
    return address.replace("://", f"://{quote(name, safe='')}:{quote(password, safe='')}@", 1)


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
        example = "a CouchDB address looks like http://name:password@host:5984"
        nodes = [split_address(url, example) for url in ([urls] if isinstance(urls, str) else urls)]
        self.name = unquote(nodes[0].username or "")
        self._password = unquote(nodes[0].password or "")
        #: The nodes' addresses without credentials, safe to print.
        self.addresses = [without_login(node) for node in nodes]
        self._node = 0
        #: How many requests were sent again because a connection failed.
        self.repeats = 0
        self._logins = 0
        self._login_lock = threading.Lock()
        self._http = new_session()
        self._http.trust_env = False  # No proxy or .netrc from the environment.
        self._http.headers = {"Content-Type": "application/json", "Accept": "application/json"}
        for scheme in ("http://", "https://"):
            self._http.mount(scheme, HTTPAdapter(pool_maxsize=32))
        if not self.name:
            # It may pass on other people's logins, and must keep none of them.
            self._http.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))

    def __repr__(self) -> str:
        return f"Couch({self.address!r})"

    @property
    def address(self) -> str:
        """The node in use, without credentials."""
        return self.addresses[self._node]

    def urls_for(self, name: str, password: str) -> tuple[str, ...]:
        """The addresses of the same nodes, for another account."""
        return tuple(with_login(address, name, password) for address in self.addresses)

    def user(self) -> Json:
        """The `name` and `roles` of this account, as the server sees them now."""
        for _ in range(2):
            user: Json = self.request("GET", "/_session")["userCtx"]
            if user["name"] or not self.name:
                break
            self._log_in(self._logins)
        return user

    def is_admin(self, *or_roles: str) -> bool:
        """Whether this account is a server admin, or else has one of these roles."""
        return not {"_admin", *or_roles}.isdisjoint(self.user()["roles"])

    def close(self) -> None:
        self._http.close()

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
        logins = self._logins
        if self.name and not (self._has_session() or self._http.auth):
            self._log_in(logins)
            logins = self._logins
        reply = self._send(method, path, data, headers, timeout)
        if reply.status_code == 401 and self.name:
            # The session has expired. Log in once; a second 401 is a real refusal.
            self._log_in(logins)
            reply = self._send(method, path, data, headers, timeout)
        return self._read(reply)

    def _has_session(self) -> bool:
        return any(not cookie.is_expired() for cookie in self._http.cookies)

    def _log_in(self, logins: int) -> None:
        """Unless another thread has, since there were that many `logins`."""
        with self._login_lock:
            if self._logins != logins:
                return
            login = orjson.dumps({"name": self.name, "password": self._password})
            reply = self._send("POST", "/_session", login, {}, None)
            if reply.status_code == 404 and not self._http.auth:
                # A gateway keeps no sessions for programs, and wants the password every time.
                self._http.auth = HTTPBasicAuth(self.name.encode(), self._password.encode())
                self._logins += 1
                return
            if reply.status_code == 403:
                raise Unavailable(
                    f"CouchDB has locked {self.name!r} out after wrong passwords; wait five minutes"
                )
            if reply.status_code == 401 or self._http.auth:
                raise LoginFailed(
                    f"CouchDB at {self.address} refused the password for {self.name!r}; "
                    "check the name and password in the address"
                )
            self._read(reply)
            self._logins += 1

    def _send(
        self,
        method: str,
        path: str,
        data: bytes | None,
        headers: Mapping[str, str] | None,
        timeout: float | None,
    ) -> requests.Response:
        first = self._node
        # One try more than there are nodes, as a kept-alive connection may just have been closed.
        for step in range(len(self.addresses) + 1):
            node = (first + step) % len(self.addresses)
            try:
                reply = self._http.request(
                    method,
                    self.addresses[node] + path,
                    data=data,
                    headers=headers,
                    timeout=(CONNECT_SECONDS, timeout or self._patience),
                    allow_redirects=False,
                )
            except requests.RequestException as error:
                cause = error
                self._http.close()  # The other kept-alive connections are as good as dead.
                if isinstance(error, requests.Timeout) and step + 1 >= len(self.addresses):
                    break
                self.repeats += 1
                continue
            self._node = node
            return reply
        if isinstance(cause, requests.exceptions.SSLError):
            # The error's own text quotes the path, which may hold a token.
            problem = getattr(cause.args[0], "reason", "it broke off")
            raise Unavailable(f"TLS to CouchDB at {self.address} failed: {problem}") from None
        raise Unavailable(
            f"CouchDB at {', '.join(self.addresses)} does not answer; "
            "start it (`skyloft up`) or check SKYLOFT_COUCHDB_URL"
        ) from None

    def _read(self, reply: requests.Response) -> Any:
        if reply.status_code in {502, 503, 504}:
            raise Unavailable(f"CouchDB at {self.address} is unavailable ({reply.status_code})")
        if reply.status_code < 300 and reply.headers.get("Content-Type") == "text/plain":
            return reply.content.decode()
        try:
            answer = orjson.loads(reply.content)
        except orjson.JSONDecodeError:
            raise SkyloftError(
                f"{self.address} answered {reply.status_code} without JSON; is it really CouchDB?"
            ) from None
        if reply.status_code < 300:
            return answer
        if not isinstance(answer, dict):
            # `_bulk_docs` answers so when a shard fails. Some of its documents may be saved.
            raise Unavailable(
                f"CouchDB at {self.address} failed part of a write ({reply.status_code})"
            )
        kind = {404: NotFound, 409: Conflict}.get(reply.status_code, CouchError)
        reason = " ".join(str(answer.get("reason", "")).split())[:500]
        if reason == "Database does not exist.":
            reason += " Run `skyloft deploy`."
        raise kind(reply.status_code, str(answer.get("error", "error"))[:100], reason)

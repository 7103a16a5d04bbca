"""Who is calling. CouchDB checks the password; the JavaScript decides what the caller may write."""

import asyncio
import ipaddress
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web
from cachetools import TTLCache

from skyloft.couch import Couch, Json
from skyloft.errors import CouchError
from skyloft.policy import MEMBERS
from skyloft.web.limits import WRONG_PASSWORDS_A_SECOND, Rates
from skyloft.web.refusal import Refusal

# A removed account goes on working for at most this long.
REMEMBER_SECONDS = 5
_ANONYMOUS: Json = {"name": None, "roles": []}
_ADMITTED = {"_admin", *MEMBERS["habitat"]}


@dataclass(frozen=True)
class Caller:
    #: CouchDB's user context. Its name is None for an anonymous listener.
    user: Json
    address: str

    def __str__(self) -> str:
        return f"account {self.user['name']}" if self.user["name"] else self.address


def address_of(request: web.Request) -> str:
    """The client's address. Only a proxy on this machine is believed about that."""
    forwarded = request.headers.get("X-Forwarded-For")
    if forwarded and request.remote in {"127.0.0.1", "::1"}:
        with suppress(ValueError):
            return str(ipaddress.ip_address(forwarded.rpartition(",")[2].partition("%")[0].strip()))
    return request.remote or "unknown"


class Access:
    def __init__(self, couch: Couch, public: bool) -> None:
        self._couch = Couch(couch.addresses)
        self._public = public
        self._known: TTLCache[tuple[str, str], asyncio.Future[Json]] = TTLCache(
            10_000, REMEMBER_SECONDS
        )
        self._failures = Rates(WRONG_PASSWORDS_A_SECOND)

    async def identify(self, request: web.Request) -> Caller:
        address = address_of(request)
        header = request.headers.get("Authorization")
        if not header:
            if self._public:
                return Caller(_ANONYMOUS, address)
            raise Refusal(401, "unauthorized", "this archive needs an account; ask its operator")
        # A browser would attach a viewer's password to another site's form.
        if request.method != "GET" and request.headers.get("Sec-Fetch-Site") == "cross-site":
            raise Refusal(403, "forbidden", "uploads from other sites' pages are not accepted")
        login = (header, address)
        if not (lookup := self._known.get(login)):
            self._failures.charge(address, 0)
            lookup = asyncio.ensure_future(asyncio.to_thread(self._look_up, *login))
            self._known[login] = lookup
            lookup.add_done_callback(lambda done: self._note(login, done))
        user = lookup.result() if lookup.done() else await asyncio.shield(lookup)
        if not user["name"]:
            raise Refusal(401, "unauthorized", "the name or password is wrong")
        if _ADMITTED.isdisjoint(user["roles"]):
            raise Refusal(403, "forbidden", f"the account {user['name']} has no archive role")
        return Caller(user, address)

    def _look_up(self, header: str, address: str) -> Json:
        if not (header[:6].lower() == "basic " and header.isascii() and header.isprintable()):
            return _ANONYMOUS
        try:
            # CouchDB locks out by account and address. With ours, a stranger could lock out all.
            headers = {"Authorization": f"Basic {header[6:]}", "X-Forwarded-For": address}
            user: Json = self._couch.request("GET", "/_session", headers=headers, timeout=10)
        except CouchError as error:
            if error.status == 403:
                raise Refusal(429, "rate", "too many wrong passwords; wait five minutes") from None
            if error.status >= 500:
                raise
            return _ANONYMOUS
        return {"name": user["userCtx"]["name"], "roles": user["userCtx"]["roles"]}

    def _note(self, login: tuple[str, str], lookup: "asyncio.Future[Json]") -> None:
        if lookup.cancelled() or lookup.exception():
            self._known.pop(login, None)
        elif not lookup.result()["name"]:
            with suppress(Refusal):
                self._failures.charge(login[1], 1)

"""Who is calling. CouchDB checks the password; the JavaScript decides what the caller may write."""

import asyncio
import base64
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web
from cachetools import TTLCache

from skyloft.couch import Couch, Json
from skyloft.errors import CouchError
from skyloft.policy import MEMBERS, Role
from skyloft.serving import address_of
from skyloft.web.limits import WRONG_PASSWORDS_A_SECOND, Rates
from skyloft.web.refusal import Refusal
from skyloft.web.sessions import Sessions

# A removed account goes on working for at most this long.
REMEMBER_SECONDS = 5
_ANONYMOUS: Json = {"name": None, "roles": []}
_ADMITTED = {"_admin", *MEMBERS["habitat"]}


@dataclass(frozen=True)
class Caller:
    #: CouchDB's user context. Its name is None for an anonymous listener.
    user: Json
    address: str

    @property
    def is_admin(self) -> bool:
        return not {"_admin", Role.ADMIN}.isdisjoint(self.user["roles"])

    def __str__(self) -> str:
        return f"account {self.user['name']}" if self.user["name"] else self.address


def check_site(request: web.Request) -> None:
    """Refuse a write that a page on another site has made a browser send."""
    if request.method in {"GET", "HEAD"}:
        return
    headers = request.headers
    if site := headers.get("Sec-Fetch-Site"):
        foreign = site not in {"same-origin", "none"}
    else:  # Over plain HTTP, browsers send only the origin.
        host = headers.get("Origin", f"://{request.host}").partition("://")[2]
        foreign = host not in {request.host, headers.get("X-Forwarded-Host")}
    if foreign:
        raise Refusal(403, "forbidden", "requests from other sites' pages are not accepted")


class Access:
    def __init__(self, couch: Couch, public: bool, home: Path) -> None:
        self._couch = Couch(couch.addresses)
        self.public = public
        self.sessions = Sessions(home / "sessions")
        self._known: TTLCache[tuple[str, str], asyncio.Future[Json]] = TTLCache(
            10_000, REMEMBER_SECONDS
        )
        self._failures = Rates(WRONG_PASSWORDS_A_SECOND)

    async def identify(self, request: web.Request) -> Caller:
        """The caller, by their Basic authentication or else their session."""
        check_site(request)
        address = address_of(request)
        if header := request.headers.get("Authorization"):
            return await self._admit(header, address)
        if header := self.sessions.login(token := self._token(request)):
            try:
                return await self._admit(header, address)
            except Refusal as refusal:
                if refusal.status not in {401, 403}:
                    raise
                # Trying a dead password again and again would have CouchDB lock the account.
                self.sessions.close(token)
        if self.public:
            return Caller(_ANONYMOUS, address)
        raise Refusal(401, "unauthorized", "this archive needs an account; ask its operator")

    async def sign_in(self, request: web.Request, name: str, password: str) -> str:
        """The token of a new session, which replaces the browser's last."""
        header = "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()
        await self._admit(header, address_of(request))
        self.sign_out(request)
        return self.sessions.open(name, header)

    def sign_out(self, request: web.Request) -> None:
        self.sessions.close(self._token(request))

    def own_urls(self, request: web.Request) -> tuple[str, ...]:
        """CouchDB's addresses under an identified caller's own login."""
        header = request.headers.get("Authorization") or self.sessions.login(self._token(request))
        if not header:
            raise Refusal(401, "unauthorized", "sign in as an admin first")
        name, _, password = base64.b64decode(header[6:]).decode().partition(":")
        return self._couch.urls_for(name, password)

    def _token(self, request: web.Request) -> str:
        return request.cookies.get(self.sessions.cookie, "")

    async def _admit(self, header: str, address: str) -> Caller:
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

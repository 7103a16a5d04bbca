"""Accounts: CouchDB users with skyloft's roles, and the callsigns that they own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from filelock import FileLock

from skyloft.couch import Couch, Database, Json
from skyloft.errors import Conflict, LoginFailed, SkyloftError
from skyloft.policy import CALLSIGN_ROLE, LIMITS, Role, fold
from skyloft.retry import attempts
from skyloft.settings import Settings
from skyloft.state import State, new_secret

# The gateway may not read `_users`, so the owned callsigns are listed in the archive, in a design
# document because only admins can write those.
OWNED_CALLSIGNS = "_design/callsigns"
_PREFIX = "org.couchdb.user:"
_HASH_FIELDS = {
    "derived_key",
    "iterations",
    "password_scheme",
    "password_sha",
    "pbkdf2_prf",
    "salt",
}


@dataclass(frozen=True)
class Account:
    name: str
    roles: list[str]
    callsigns: list[str]


class Accounts:
    """Adds, lists and removes accounts. Needs a server admin."""

    def __init__(self, settings: Settings) -> None:
        self._couch = settings.couch()
        self._users = Database(self._couch, "_users")
        self._archive = Database(self._couch, settings.archive_db)
        self._own_suffix = f"-{State.load(settings.home).id}"

    def add(
        self,
        name: str,
        roles: Sequence[Role] = (Role.LISTENER,),
        callsigns: Sequence[str] = (),
        password: str | None = None,
    ) -> str:
        """Make an account and return its password. A listener owns its name as a callsign too."""
        if not name.strip() or name.startswith("_") or ":" in name or not name.isprintable():
            raise SkyloftError("an account's name is printable text with no ':' or leading '_'")
        if Role.LISTENER in roles:
            callsigns = list(dict.fromkeys([name, *callsigns]))
        self._check_free(name, callsigns)
        password = password or new_secret()
        try:
            self._write(name, [*roles, *(CALLSIGN_ROLE + c for c in callsigns)], password)
        except Conflict:
            raise SkyloftError(
                f"the account {name!r} exists; see `skyloft user callsign`"
            ) from None
        self.publish_callsigns()
        return password

    def add_callsigns(self, name: str, callsigns: Sequence[str]) -> None:
        """Give an account more callsigns. Its password stays."""
        user = self._get(name)
        user["roles"] = list(dict.fromkeys(user["roles"] + [CALLSIGN_ROLE + c for c in callsigns]))
        self._check_free(name, callsigns_of(user))
        self._users.put(user)
        self.publish_callsigns()

    def set_password(self, name: str, password: str | None = None) -> str:
        """Replace an account's password, and return the new one. All else stays."""
        password = password or new_secret()
        self._users.put(_without(self._get(name), _HASH_FIELDS) | {"password": password})
        return password

    def roles(self, name: str) -> list[Role]:
        return _roles(self._get(name))

    def remove(self, name: str) -> None:
        self._users.delete(self._get(name))
        self.publish_callsigns()

    def all(self) -> list[Account]:
        """Every account that has one of skyloft's roles."""
        return [Account(u["name"], [*_roles(u)], callsigns_of(u)) for u in self._documents()]

    def exportable(self, revisions: list[Json]) -> list[Json]:
        """Of these from `_users`, the accounts' own, but for this folder's services."""
        winners = self._users.fetch({revision["_id"] for revision in revisions}).values()
        return [u for u in winners if _roles(u) and not u["name"].endswith(self._own_suffix)]

    def locked_out(self) -> list[str]:
        """The accounts whose password hashes this server is too old to check."""
        version = self._couch.request("GET", "/")["version"]
        if [int(part) for part in version.split(".")[:2]] >= [3, 4]:
            return []
        return [u["name"] for u in self._documents() if u.get("pbkdf2_prf", "sha") != "sha"]

    def adopt(self, users: list[Json]) -> None:
        """Add exported accounts. One that exists here, or has been removed here, is left so."""
        self._users.create()
        # By name, since an older backup can hold an id that compaction had garbled.
        by_id = {_PREFIX + user["name"]: user for user in users}
        for id in by_id.keys() - self._users.fetch(by_id, deleted=True).keys():
            self._users.put(_without(by_id[id], {"_rev"}) | {"_id": id})
        self.publish_callsigns()

    def publish_callsigns(self) -> None:
        """Bring the archive's list of owned callsigns in line with the accounts."""
        for attempt in attempts(Conflict):
            with attempt:
                doc = self._archive.get(OWNED_CALLSIGNS) or {"_id": OWNED_CALLSIGNS}
                owned = sorted({c for account in self.all() for c in account.callsigns})
                if doc.get("callsigns", []) != owned:
                    self._archive.put(doc | {"callsigns": owned})

    def ensure(self, name: str, roles: Sequence[Role], password: str) -> tuple[str, ...]:
        """See that a service's account is as given, and return the addresses that log in to it."""
        urls = self._couch.urls_for(name, password)
        self._users.create()
        user = self._users.get(_PREFIX + name)
        if not (user and user["roles"] == list(roles) and _can_log_in(urls)):
            self._write(name, roles, password, user["_rev"] if user else None)
        return urls

    def _get(self, name: str) -> Json:
        if not (user := self._users.get(_PREFIX + name)):
            raise SkyloftError(f"there is no account {name!r}; see `skyloft user list`")
        return user

    def _documents(self) -> list[Json]:
        rows = self._users.rows("_all_docs", startkey=_PREFIX, include_docs=True)
        return [row["doc"] for row in rows if _roles(row["doc"])]

    def _check_free(self, name: str, callsigns: Sequence[str]) -> None:
        if len(callsigns) > LIMITS.account_callsigns:
            raise SkyloftError(f"an account owns at most {LIMITS.account_callsigns} callsigns")
        owners = {fold(c): a.name for a in self.all() for c in a.callsigns}
        for callsign in callsigns:
            if (owner := owners.get(fold(callsign), name)) != name:
                raise SkyloftError(f"the callsign {callsign!r} belongs to the account {owner!r}")

    def _write(
        self, name: str, roles: Sequence[str], password: str, revision: str | None = None
    ) -> None:
        user = {"_id": _PREFIX + name, "type": "user", "name": name, "roles": list(roles)}
        self._users.put(user | {"password": password} | ({"_rev": revision} if revision else {}))


def _without(doc: Json, fields: set[str]) -> Json:
    return {key: value for key, value in doc.items() if key not in fields}


def _roles(user: Json) -> list[Role]:
    return [Role(role) for role in user.get("roles", ()) if role in list(Role)]


def callsigns_of(user: Json) -> list[str]:
    """For an account's document, or its user context."""
    return [r.removeprefix(CALLSIGN_ROLE) for r in user["roles"] if r.startswith(CALLSIGN_ROLE)]


def _can_log_in(urls: Sequence[str]) -> bool:
    try:
        Couch(urls).user()
    except LoginFailed:
        return False
    return True


def least_privilege(settings: Settings, service: str, roles: Sequence[Role]) -> Settings:
    """Settings for a long-running service: an admin is swapped for an account with only `roles`."""
    if not settings.couch().is_admin():
        return settings
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(settings.home / "accounts.lock"):
        state = State.load(settings.home)
        password = state.secret(service)
        state.save(settings.home)
        urls = Accounts(settings).ensure(f"skyloft-{service}-{state.id}", roles, password)
    return replace(settings, couchdb_urls=urls)

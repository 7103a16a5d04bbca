"""Lasting two-way replication of the archive, carried out by CouchDB's own replicator."""

import hashlib
import re
import secrets
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote, urlsplit

from skyloft.accounts import least_privilege
from skyloft.couch import Couch, Database, Json
from skyloft.errors import CouchError, NotFound, SkyloftError
from skyloft.policy import Role
from skyloft.servers.addresses import is_loopback
from skyloft.settings import Settings
from skyloft.state import State

# Each site deploys its own design documents, and this account could not write them anyway.
_NOT_DESIGN = {"_id": {"$not": {"$regex": "^_design/"}}}
_DIRECTIONS = ("push", "pull")
# The replicator's errors are Erlang terms. These say what the common ones mean.
_HINTS = {
    "unauthorized|forbidden": "the account or its password was refused",
    "nxdomain": "the site's name was not found",
    "tls_alert|certificate": "the site's certificate was not accepted",
    "econnrefused|ehostunreach|enetunreach|conn_failed|timed?out": "the site is out of reach",
}


@dataclass(frozen=True)
class Link:
    """One direction of a replication. `state` is the scheduler's, such as running or crashing."""

    peer: str
    direction: str
    state: str
    pending: int | None
    #: What the replicator last failed on, if it has not got over it.
    error: str | None = None


def start(settings: Settings, url: str) -> None:
    """Replicate with the gateway or CouchDB at `url`, which may end with its archive's name."""
    remote = _remote(settings, url)
    other = Database(remote.couch(), remote.archive_db)
    _check_account(other)
    here, there = Database(settings.couch(), settings.archive_db), _address(remote)
    if _is_same(here, other):
        raise SkyloftError("that is this archive's own address; give the other site's")
    if _in_docker(settings) and is_loopback(urlsplit(there).hostname or ""):
        raise SkyloftError(
            "CouchDB runs in Docker, where loopback is the container; give another address"
        )
    name = _name(settings, there)
    remote = least_privilege(remote, f"peer-{name[-8:]}", [Role.REPLICATOR])
    far, near = _endpoint(remote, there), _near_end(settings)
    replicator = Database(settings.couch(), "_replicator")
    replicator.create()
    stop(settings, url)
    for direction, (source, target) in zip(_DIRECTIONS, ((near, far), (far, near)), strict=True):
        job = {"source": source, "target": target, "continuous": True, "selector": _NOT_DESIGN}
        replicator.put({"_id": f"{name}-{direction}", **job})


def stop(settings: Settings, url: str) -> bool:
    """End the replication with `url`, and say whether there was one."""
    name = _name(settings, _address(_remote(settings, url)))
    jobs = [job for job in _jobs(settings) if job["_id"].startswith(name)]
    for job in jobs:
        Database(settings.couch(), "_replicator").delete(job)
    return bool(jobs)


def follow_port(settings: Settings) -> None:
    """Point the jobs at this server again, if it has come up on another port."""
    for job in _jobs(settings):
        end = "source" if job["_id"].endswith("push") else "target"
        if job[end] != (near := _near_end(settings)):
            fields = {key: value for key, value in job.items() if not key.startswith("_replic")}
            Database(settings.couch(), "_replicator").put(fields | {end: near})


def links(settings: Settings) -> list[Link]:
    found = []
    for job in _jobs(settings):
        direction = job["_id"].rpartition("-")[2]
        try:
            path = f"/_scheduler/docs/_replicator/{quote(job['_id'], safe='')}"
            report = settings.couch().request("GET", path)
        except NotFound:
            report = {}
        peer = job["target" if direction == "push" else "source"]["url"]
        info, state = report.get("info") or {}, report.get("state") or "starting"
        found.append(Link(peer, direction, state, info.get("changes_pending"), _error(job, info)))
    return found


def _error(job: Json, info: Json) -> str | None:
    if not (error := info.get("error")):
        refused = info.get("doc_write_failures")
        return f"the receiving archive refused {refused} documents" if refused else None
    # Some errors quote the request that failed.
    text = re.sub(r"(Basic |AuthSession=)[\w+/=-]+", r"\1*****", " ".join(str(error).split()))
    for end in ("source", "target"):
        if password := job[end].get("auth", {}).get("basic", {}).get("password"):
            text = text.replace(password, "*****")
    hints = (f"{hint}: " for pattern, hint in _HINTS.items() if re.search(pattern, text))
    return next(hints, "") + text[:300]


def _check_account(there: Database) -> None:
    try:
        allowed = there.couch.is_admin(Role.REPLICATOR)
    except CouchError as error:  # A gateway tells only those accounts who they are.
        if error.status not in {401, 403, 404}:
            raise
        allowed = False
    if not allowed:
        raise SkyloftError(
            "the address needs an account that may replicate; "
            "make one there with `skyloft user add NAME --role replicator`"
        )
    try:
        there.request("GET", "/_design/archive")
    except NotFound:
        raise SkyloftError(
            f"that site has no archive named {there.name}; check the end of the address"
        ) from None


def _is_same(here: Database, there: Database) -> bool:
    """One archive has many addresses, so leave a mark here and look for it there."""
    mark = {"_id": f"_local/{secrets.token_hex(16)}"}
    mark["_rev"] = here.put(mark)
    try:
        return there.get(mark["_id"]) is not None
    finally:
        here.delete(mark)


def _remote(settings: Settings, url: str) -> Settings:
    Couch(url)  # Refuses a malformed address.
    parts = urlsplit(url.strip())
    above, _, last = parts.path.rstrip("/").rpartition("/")
    server = parts._replace(path=above).geturl()
    return replace(
        settings, couchdb_urls=(server,), archive_db=unquote(last) or Settings.archive_db
    )


def _address(settings: Settings) -> str:
    return f"{settings.couch().address}/{quote(settings.archive_db, safe='')}"


def _prefix(settings: Settings) -> str:
    return f"skyloft:{settings.archive_db}:"


def _name(settings: Settings, peer: str) -> str:
    return _prefix(settings) + hashlib.sha256(peer.encode()).hexdigest()[:8]


def _jobs(settings: Settings) -> list[Json]:
    prefix = _prefix(settings)
    replicator = Database(settings.couch(), "_replicator")
    try:
        rows = replicator.page("_all_docs", startkey=prefix, endkey=f"{prefix}~", include_docs=True)
    except NotFound:
        return []
    return [row["doc"] for row in rows]


def _in_docker(settings: Settings) -> bool:
    state = State.load(settings.home)
    return state.backend == "docker" and settings.couchdb_urls == state.couchdb_urls


def _near_end(settings: Settings) -> Json:
    """This archive, as the replicator inside its own CouchDB reaches it."""
    address = _address(settings)
    if _in_docker(settings):
        address = urlsplit(address)._replace(netloc="127.0.0.1:5984").geturl()
    return _endpoint(least_privilege(settings, "replicator", [Role.REPLICATOR]), address)


def _endpoint(settings: Settings, address: str) -> Json:
    login = urlsplit(settings.couchdb_urls[0])
    basic = {"username": unquote(login.username or ""), "password": unquote(login.password or "")}
    return {"url": address, "auth": {"basic": basic}}

"""Lasting two-way replication of the archive, carried out by CouchDB's own replicator."""

import hashlib
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote, urlsplit

from skyloft.accounts import least_privilege
from skyloft.couch import Couch, Database, Json
from skyloft.errors import NotFound, SkyloftError
from skyloft.policy import Role
from skyloft.settings import Settings
from skyloft.state import State

# Each site deploys its own design documents, and this account could not write them anyway.
_NOT_DESIGN = {"_id": {"$not": {"$regex": "^_design/"}}}
_DIRECTIONS = ("push", "pull")


@dataclass(frozen=True)
class Link:
    """One direction of a replication. `state` is the scheduler's, such as running or crashing."""

    peer: str
    direction: str
    state: str
    pending: int | None


def start(settings: Settings, url: str) -> None:
    """Replicate with the server at `url`, which may end with the name of its archive."""
    remote = _remote(settings, url)
    try:
        roles = remote.couch().user()["roles"]
    except NotFound:
        raise SkyloftError(
            "that is not CouchDB; give the site's CouchDB, not its gateway"
        ) from None
    if not {"_admin", Role.REPLICATOR} & set(roles):
        raise SkyloftError(
            "the address needs an account that may replicate; "
            "make one there with `skyloft user add NAME --role replicator`"
        )
    Database(remote.couch(), remote.archive_db).request("GET", "/_design/archive")
    here, there = Database(settings.couch(), settings.archive_db), _address(remote)
    if f"{here.couch.address}{here.path}" == there:
        raise SkyloftError("that is this archive's own address; give the other site's")
    if _in_docker(settings) and urlsplit(there).hostname in {"127.0.0.1", "localhost", "::1"}:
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
        pending = (report.get("info") or {}).get("changes_pending")
        found.append(Link(peer, direction, report.get("state") or "starting", pending))
    return found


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

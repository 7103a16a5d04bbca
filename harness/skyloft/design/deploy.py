"""Bring a server's databases, members and design documents in line with the sources."""

from pathlib import Path

from skyloft.couch import Database
from skyloft.design.render import SOURCES, render
from skyloft.policy import MEMBERS
from skyloft.settings import Settings


def deploy(settings: Settings, sources: Path = SOURCES) -> list[str]:
    """Deploy, and return what was written: nothing, if the server was up to date."""
    couch = settings.couch()
    written = []
    Database(couch, "_users").create()
    for source, name in settings.databases.items():
        database = Database(couch, name)
        database.create()
        security = database.request("GET", "/_security")
        roles = security.setdefault("members", {}).setdefault("roles", [])
        if missing := [role for role in MEMBERS[source] if role not in roles]:
            roles += missing
            database.request("PUT", "/_security", security)
            written.append(f"{name}/_security")
    for design in render(sources):
        database = Database(couch, settings.databases[design.database])
        live = database.get(design.id) or {}
        revision = {"_rev": live["_rev"]} if live else {}
        if (document := design.document() | revision) != live:
            database.put(document)
            written.append(f"{database.name}/{design.id}")
    return written

"""A database's members and admins.

A project's are added to whoever is there. The security object remembers which of them a deploy
added, so that those, and no others, go when they are taken out of skyloft.toml.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass

from skyloft.couch import Database, Json
from skyloft.design.change import diff

_ADDED = "added_by_deploy"
_LISTS = [(group, kind) for group in ("members", "admins") for kind in ("names", "roles")]


@dataclass(frozen=True)
class SecurityChange:
    """`live` is None if the database does not exist yet."""

    database: Database
    live: Json | None
    wanted: Json

    @property
    def name(self) -> str:
        return f"{self.database.name}/_security"

    @property
    def changes(self) -> bool:
        return self.live != self.wanted

    def diff(self) -> Iterator[str]:
        live, wanted = (
            {key: side[key] for key in side if key != _ADDED}
            for side in (self.live or {}, self.wanted)
        )
        return diff(self.name, live, wanted)

    def write(self) -> None:
        if self.live is None:
            self.database.create()
        self.database.request("PUT", "/_security", self.wanted)


def wanted(live: Json | None, table: Json, project: str, *, revoke: bool) -> Json:
    admins_only = {"admins": {"roles": ["_admin"]}, "members": {"roles": ["_admin"]}}
    security: Json = copy.deepcopy(admins_only if live is None else live)
    was_closed = any(security.get("members", {}).values())
    records = security.pop(_ADDED, {})
    added = records.pop(project, [])
    asked = [[g, k, entry] for g, k in _LISTS for entry in table.get(g, {}).get(k, [])]
    if revoke:
        for group, kind, entry in (each for each in added if each not in asked):
            if entry in (entries := security.get(group, {}).get(kind, [])):
                entries.remove(entry)
        added = [each for each in added if each in asked]
    for group, kind, entry in asked:
        if entry not in (entries := security.setdefault(group, {}).setdefault(kind, [])):
            entries.append(entry)
            added += [] if [group, kind, entry] in added else [[group, kind, entry]]
    if was_closed and not any(security["members"].values()):
        # A database with no members is open to everybody.
        security["members"]["roles"] = ["_admin"]
    records |= {project: added} if added else {}
    return security | ({_ADDED: records} if records else {})

"""What a deploy would change. Making a plan writes nothing."""

import copy
import difflib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from skyloft.couch import Database, Json
from skyloft.design.render import Design, render
from skyloft.errors import NotFound
from skyloft.policy import MEMBERS
from skyloft.settings import Settings

# couchapp adds a field of its own, and the attachment holds what `rollback` restores.
_NOT_CONTENT = ("_rev", "_attachments", "couchapp")


def content(doc: Json) -> Json:
    return {key: value for key, value in doc.items() if key not in _NOT_CONTENT}


def index_of(doc: Json | None) -> Json:
    """The parts of a design document that its index depends on."""
    return {key: doc[key] for key in ("language", "views", "options") if doc and key in doc}


@dataclass(frozen=True)
class DesignChange:
    database: Database
    live: Json | None
    wanted: Json

    @property
    def name(self) -> str:
        return f"{self.database.name}/{self.wanted['_id']}"

    @property
    def changes(self) -> bool:
        return self.live is None or content(self.live) != self.wanted

    def edited(self) -> set[str]:
        """The places, such as `views/track/map`, whose text differs from the live one's."""
        return {place[1:] for place, _ in set(_texts(self.wanted)) - set(_texts(self.live or {}))}

    @property
    def rebuilds(self) -> bool:
        return "views" in self.wanted and index_of(self.live) != index_of(self.wanted)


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


@dataclass(frozen=True)
class Plan:
    security: list[SecurityChange]
    designs: list[DesignChange]

    def changed(self) -> list[SecurityChange | DesignChange]:
        changes: list[SecurityChange | DesignChange] = [*self.security, *self.designs]
        return [change for change in changes if change.changes]

    def rebuilt(self) -> list[str]:
        return [change.name for change in self.designs if change.rebuilds]

    def diff(self) -> Iterator[str]:
        for change in self.changed():
            if change.live is None and isinstance(change, DesignChange):
                yield f"+++ {change.name} (new)"
                continue
            live, wanted = dict(_texts(content(change.live or {}))), dict(_texts(change.wanted))
            for place in sorted(live.keys() | wanted.keys()):
                name = change.name + place
                old, new = (texts.get(place, "").splitlines() for texts in (live, wanted))
                yield from difflib.unified_diff(old, new, name, name, "live", "new", lineterm="")


def plan(settings: Settings, designs: list[Design] | None = None) -> Plan:
    couch = settings.couch()
    databases = {source: Database(couch, name) for source, name in settings.databases.items()}
    security = {source: _security(database, source) for source, database in databases.items()}
    changes = []
    for design in designs or render():
        database = databases[design.database]
        live = None if security[design.database].live is None else database.get(design.id)
        changes.append(DesignChange(database, live, design.document()))
    return Plan(list(security.values()), changes)


def _security(database: Database, source: str) -> SecurityChange:
    """Our roles are added to the members. Whoever else is there stays."""
    try:
        live = database.request("GET", "/_security")
    except NotFound:
        live = None
    admins_only = {"admins": {"roles": ["_admin"]}, "members": {"roles": ["_admin"]}}
    wanted = copy.deepcopy(admins_only if live is None else live)
    roles = wanted.setdefault("members", {}).setdefault("roles", [])
    roles += [role.value for role in MEMBERS[source] if role not in roles]
    return SecurityChange(database, live, wanted)


def _texts(value: Any, place: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _texts(item, f"{place}/{key}")
    else:
        yield place, value if isinstance(value, str) else json.dumps(value)

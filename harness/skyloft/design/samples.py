"""The samples in skyloft.toml, and the arguments that CouchDB would pass for them."""

import json
import secrets
from urllib.parse import urlencode

from skyloft.couch import Json
from skyloft.design.project import Part


class Samples:
    def __init__(self, part: Part) -> None:
        table = part.table
        self._database = part.name
        self.borrowed = part.borrowed
        self.documents = _with_ids(table.get("documents", []), "sample")
        self.documents += [doc for design in part.designs for doc in design.seeds]
        self.refused = _with_ids(table.get("refused", []), "refused")
        self.calls: list[Json] = table.get("calls", [])
        self.views: list[str] = table.get("views", [])
        self.security = {
            group: {"names": [], "roles": []} | table.get(group, {})
            for group in ("members", "admins")
        }
        roles = self.security["members"]["roles"]
        #: Somebody with no special rights, and whoever the samples are written by.
        self.member = {"db": part.name, "name": "member", "roles": roles}
        self.user = self.member | {"name": "admin", "roles": ["_admin", *roles]}
        self.user |= table.get("user", {})

    def write(self, doc: Json, old: Json | None = None, user: Json | None = None) -> list[object]:
        """A validator's arguments."""
        return [doc, old, user or self.user, self.security]

    def request(self, design: str, place: str, call: Json, id: str | None = None) -> Json:
        """The `req` of a handler, filter, show or list."""
        kind, _, name = place.partition("/")
        path = [self._database, "_design", design, f"_{kind[:-1]}", name, *([id] if id else [])]
        form = {key: _as_text(value) for key, value in call.get("form", {}).items()}
        media = "application/x-www-form-urlencoded" if form else "application/json"
        return {
            "method": "GET" if kind != "updates" else "PUT" if id else "POST",
            "id": id,
            "uuid": secrets.token_hex(16),
            "path": path,
            "requested_path": path,
            "raw_path": "/" + "/".join(path),
            "query": {key: _as_text(value) for key, value in call.get("query", {}).items()},
            "headers": {"Content-Type": media, "Accept": "*/*", "Host": "localhost"},
            "body": urlencode(form) or _as_text(call.get("body", "undefined")),
            "form": form,
            "cookie": {},
            "peer": "127.0.0.1",
            "info": {"db_name": self._database},
            "userCtx": self.user,
            "secObj": self.security,
        }


def _with_ids(docs: list[Json], prefix: str) -> list[Json]:
    return [{"_id": f"{prefix}-{number}"} | doc for number, doc in enumerate(docs, 1)]


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)

"""A deployed database as a test sees it: each thing that a test does is one call."""

import secrets
from contextlib import ExitStack, closing
from typing import Any
from urllib.parse import quote

import requests

from skyloft.couch import Couch, Database, Json
from skyloft.errors import NotFound


class TestDatabase:
    """It acts as the account in `url`. `cleanup` removes the accounts that `as_user` makes."""

    __test__ = False

    def __init__(self, url: str, name: str, cleanup: ExitStack, admin: Couch | None = None) -> None:
        self._couch = cleanup.enter_context(closing(Couch(url)))
        self._admin = admin or self._couch
        #: The client's own object, for whatever the methods below do not cover.
        self.database = Database(self._couch, name)
        self._cleanup = cleanup
        self._http = cleanup.enter_context(requests.Session())
        self._http.trust_env = False
        self._http.auth = requests.utils.get_auth_from_url(url) if self._couch.name else None
        #: The database's name on the server, and the account's.
        self.name, self.user = name, self._couch.name
        #: The database's address, with the account's password, for the program under test.
        self.url = url.rstrip("/") + self.database.path

    def save(self, doc: Json) -> Json:
        """Write a document, and return it with its `_id` and new `_rev`."""
        __tracebackhide__ = True
        reply = self.request("POST", "", json=doc)
        if not reply.ok:
            raise AssertionError(f"the document was not saved: {reply.status_code} {reply.text}")
        return doc | {"_id": reply.json()["id"], "_rev": reply.json()["rev"]}

    def refuses(self, doc: Json, reason: str = "") -> str:
        """Fail the test unless the write is refused, with `reason` in the words that it returns."""
        __tracebackhide__ = True
        reply = self.request("POST", "", json=doc)
        if reply.ok:
            raise AssertionError(f"the document was saved, not refused: {doc}")
        if reply.status_code not in (401, 403):
            raise AssertionError(
                f"that failed, but is no refusal: {reply.status_code} {reply.text}"
            )
        if reason not in (given := str(reply.json()["reason"])):
            raise AssertionError(f"the document was refused with {given!r}, not {reason!r}")
        return given

    def call(
        self, handler: str, body: Any = None, id: str | None = None, **query: str
    ) -> requests.Response:
        """Call the update handler `DESIGN/HANDLER`. A body that is not text goes as JSON."""
        __tracebackhide__ = True
        design, name = _split(handler, "HANDLER")
        path = f"/_design/{design}/_update/{name}" + (f"/{quote(id, safe='')}" if id else "")
        sent = {"data" if isinstance(body, str | bytes) else "json": body}
        reply = self.request("PUT" if id else "POST", path, params=query, **sent)
        # A misspelt name must not pass for a handler's own 404.
        if reply.status_code == 404:
            stored = self.get(f"_design/{design}") or {}
            if name not in stored.get("updates", {}):
                raise AssertionError(f"there is no handler {handler}")
        return reply

    def view(self, view: str, **options: Any) -> list[Json]:
        """The rows of `DESIGN/VIEW`. The options are CouchDB's, such as `key=` or `group=True`."""
        __tracebackhide__ = True
        try:
            return self.database.page("/".join(_split(view, "VIEW")), **options)
        except NotFound:
            raise AssertionError(f"there is no view {view}") from None

    def get(self, id: str) -> Json | None:
        return self.database.get(id)

    def docs(self, type: str | None = None) -> list[Json]:
        """Every document but the design documents, or those of one `type`."""
        docs = (row["doc"] for row in self.database.rows("_all_docs", include_docs=True))
        return [doc for doc in docs if doc["_id"][0] != "_" and type in (None, doc.get("type"))]

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        """Any request below the database, such as for a show. The options are those of requests."""
        url = self._couch.address + self.database.path + path
        return self._http.request(method, url, **{"timeout": 60, **options})

    def as_user(self, *roles: str) -> "TestDatabase":
        """The same database, for a new account with these roles. Its name is `.user`."""
        users = Database(self._admin, "_users")
        users.create()
        name, password = f"test_{secrets.token_hex(6)}", secrets.token_hex(16)
        account = {"_id": f"org.couchdb.user:{name}", "type": "user", "name": name}
        revision = users.put(account | {"roles": roles, "password": password})
        self._cleanup.callback(users.delete, account | {"_rev": revision})
        url = self._admin.urls_for(name, password)[0]
        return TestDatabase(url, self.name, self._cleanup, self._admin)


def _split(name: str, kind: str) -> list[str]:
    if name.count("/") != 1:
        raise ValueError(f"write {name!r} as DESIGN/{kind}")
    return name.split("/")

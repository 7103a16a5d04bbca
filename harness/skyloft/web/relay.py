"""The few CouchDB routes that another site's replicator, or a parser's `Archive`, needs.

Each request goes on to CouchDB under the caller's own login, so the validator judges its writes.
"""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from urllib.parse import quote

import aiohttp
from aiohttp import web
from yarl import URL

from skyloft.couch import Database, Json
from skyloft.couch.client import CONNECT_SECONDS
from skyloft.errors import SkyloftError, Unavailable
from skyloft.policy import Role
from skyloft.serving import address_of
from skyloft.web import limits
from skyloft.web.context import caller_of, reply
from skyloft.web.refusal import Refusal

Roles = tuple[Role, ...]

_BOTH = (Role.REPLICATOR, Role.PARSER)
_REPLICATOR = (Role.REPLICATOR,)
_PARSER = (Role.PARSER,)
_ROUTES = (
    ("GET", "", _BOTH),
    ("GET", "/", _BOTH),
    ("GET", "/{id:[^_/.][^/]*}", _BOTH),
    ("GET", "/_design/{id:[^/.][^/]*}", _BOTH),
    ("GET", "/_changes", _BOTH),
    ("POST", "/_changes", _BOTH),
    ("POST", "/_bulk_get", _BOTH),
    ("POST", "/_bulk_docs", _BOTH),
    ("POST", "/_revs_diff", _REPLICATOR),
    ("POST", "/_ensure_full_commit", _REPLICATOR),
    # Checkpoints. skyloft's own local documents have other names.
    ("GET", "/_local/{id:[0-9a-f]+}", _REPLICATOR),
    ("PUT", "/_local/{id:[0-9a-f]+}", _REPLICATOR),
    # How far the parsing of stored sentences has got.
    ("GET", "/_local/{id:parser-[a-z]+}", _PARSER),
    ("PUT", "/_local/{id:parser-[a-z]+}", _PARSER),
    ("POST", "/_all_docs", _PARSER),
    ("POST", "/_all_docs/queries", _PARSER),
    ("GET", "/_design/{design:[a-z_]+}/_view/{view:[a-z_]+}", _PARSER),
    ("POST", "/_design/{design:[a-z_]+}/_view/{view:[a-z_]+}", _PARSER),
    ("POST", "/_design/{design:[a-z_]+}/_view/{view:[a-z_]+}/queries", _PARSER),
    ("POST", "/_design/archive/_update/{handler:[a-z_]+}", _PARSER),
)
_PASSED_ON = ("Accept", "Authorization", "Content-Encoding", "Content-Length", "Content-Type")
_PIECE_BYTES = 65_536


class Relay:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=limits.RELAYED_REQUESTS),
            cookie_jar=aiohttp.DummyCookieJar(),
            # aiohttp would unpack a packed reply, and its Content-Length would then be wrong.
            headers={"Accept-Encoding": "identity"},
            read_bufsize=_PIECE_BYTES,
            timeout=aiohttp.ClientTimeout(connect=30, sock_connect=CONNECT_SECONDS, sock_read=120),
        )

    def route(self, method: str, database: str, path: str, roles: Roles) -> web.RouteDef:
        template = re.sub(r":.*?}", "}", path)

        async def handler(request: web.Request) -> web.StreamResponse:
            await _admit(request, roles)
            names = {name: quote(text, safe="") for name, text in request.match_info.items()}
            async with await self._ask(request, template.format(**names)) as answer:
                return await _stream(request, answer, roles)

        return web.route(method, f"/{database}{path}", handler)

    async def close(self, _: web.Application) -> None:
        await self._session.close()

    async def _ask(self, request: web.Request, path: str) -> aiohttp.ClientResponse:
        address = self._database.couch.address
        url = f"{address}{self._database.path}{path}?{request.rel_url.raw_query_string}"
        headers = {name: request.headers[name] for name in _PASSED_ON if name in request.headers}
        try:
            return await self._session.request(
                request.method,
                URL(url, encoded=True),
                headers=headers | {"X-Forwarded-For": address_of(request)},
                data=_pieces(request) if request.body_exists else None,
                allow_redirects=False,
            )
        except (aiohttp.ClientError, TimeoutError):
            # Only a request of its own moves the client on to a node that is up, for the next try.
            await asyncio.to_thread(self._database.request, "GET", timeout=limits.SILENT_SECONDS)
            raise Unavailable(f"CouchDB at {address} does not answer") from None


async def _admit(request: web.Request, roles: Roles) -> Json:
    user = (await caller_of(request)).user
    needed = f"an account with the role {' or '.join(roles)}"
    if not (user["name"] and "Authorization" in request.headers):
        raise Refusal(401, "unauthorized", f"this route needs {needed}")
    # An admin could write design documents, which nothing that faces the internet should carry.
    if set(roles).isdisjoint(user["roles"]) or "_admin" in user["roles"]:
        raise Refusal(404, "no_route", f"the gateway has this route only for {needed}")
    if (request.content_length or 0) > limits.RELAYED_BYTES:
        raise Refusal(413, "too_large", f"over the limit of {limits.RELAYED_BYTES} bytes")
    return user


async def _who(request: web.Request) -> web.Response:
    return reply({"ok": True, "userCtx": await _admit(request, _BOTH)})


async def _no_session(_: web.Request) -> web.Response:
    """Clients ask for one first, and at this reply send their password with each request."""
    return Refusal(404, "no_route", "the gateway takes Basic authentication").response()


async def _pieces(request: web.Request) -> AsyncIterator[bytes]:
    size = 0
    async for piece in request.content.iter_any():
        if (size := size + len(piece)) > limits.RELAYED_BYTES:
            raise aiohttp.ClientPayloadError("the body is too large")
        yield piece


async def _stream(
    request: web.Request, answer: aiohttp.ClientResponse, roles: Roles
) -> web.StreamResponse:
    headers = {"Content-Type": answer.headers.get("Content-Type", ""), "X-Accel-Buffering": "no"}
    response = web.StreamResponse(status=answer.status, headers=headers)
    response.content_length = answer.content_length
    try:
        await response.prepare(request)
        async for piece in answer.content.iter_chunked(_PIECE_BYTES):
            with suppress(SkyloftError):
                await _admit(request, roles)  # A feed can outlast its account.
            await response.write(piece)
    except (aiohttp.ClientError, ConnectionError, TimeoutError, Refusal):
        # Too late for a status. Breaking off keeps half a reply from passing for a whole one.
        if request.transport:
            request.transport.abort()
    return response


def install(app: web.Application, database: Database) -> None:
    relay = Relay(database)
    for name in {"habitat", database.name}:
        app.add_routes(relay.route(method, name, path, roles) for method, path, roles in _ROUTES)
    app.add_routes([web.get("/_session", _who), web.post("/_session", _no_session)])
    app.on_shutdown.append(relay.close)

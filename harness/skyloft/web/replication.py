"""The few CouchDB routes that another site's replicator needs, for `replicator` accounts alone.

Each request goes on to CouchDB under the caller's own login, so the validator judges its writes.
"""

from collections.abc import AsyncIterator
from contextlib import suppress
from urllib.parse import quote

import aiohttp
from aiohttp import web
from yarl import URL

from skyloft.couch import Database
from skyloft.couch.client import CONNECT_SECONDS
from skyloft.errors import SkyloftError, Unavailable
from skyloft.policy import Role
from skyloft.serving import address_of
from skyloft.web import limits
from skyloft.web.context import caller_of
from skyloft.web.refusal import Refusal

_ROUTES = (
    ("GET", ""),
    ("GET", "/"),
    ("GET", "/_changes"),
    ("POST", "/_changes"),
    ("POST", "/_revs_diff"),
    ("POST", "/_bulk_get"),
    ("POST", "/_bulk_docs"),
    ("POST", "/_ensure_full_commit"),
    # Checkpoints. skyloft's own local documents have other names.
    ("GET", "/_local/{id:[0-9a-f]+}"),
    ("PUT", "/_local/{id:[0-9a-f]+}"),
    # Revisions one document at a time, which replicators before 3.3 ask for.
    ("GET", "/{id:[^_/.][^/]*}"),
    ("GET", "/_design/{id:[^/.][^/]*}"),
)
_PASSED_ON = ("Accept", "Authorization", "Content-Encoding", "Content-Length", "Content-Type")
_PIECE_BYTES = 65_536


class Relay:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=limits.REPLICATION_REQUESTS),
            cookie_jar=aiohttp.DummyCookieJar(),
            read_bufsize=_PIECE_BYTES,
            timeout=aiohttp.ClientTimeout(connect=30, sock_connect=CONNECT_SECONDS, sock_read=120),
        )

    def route(self, method: str, database: str, path: str) -> web.RouteDef:
        async def handler(request: web.Request) -> web.StreamResponse:
            await _admit(request)
            id = quote(request.match_info.get("id", ""), safe="")
            return await self._relay(request, path.partition("{")[0] + id)

        return web.route(method, f"/{database}{path}", handler)

    async def close(self, _: web.Application) -> None:
        await self._session.close()

    async def _relay(self, request: web.Request, path: str) -> web.StreamResponse:
        address = self._database.couch.address
        url = f"{address}{self._database.path}{path}?{request.rel_url.raw_query_string}"
        headers = {name: request.headers[name] for name in _PASSED_ON if name in request.headers}
        try:
            answer = await self._session.request(
                request.method,
                URL(url, encoded=True),
                headers=headers | {"X-Forwarded-For": address_of(request)},
                data=_pieces(request) if request.body_exists else None,
                allow_redirects=False,
            )
        except (aiohttp.ClientError, TimeoutError):
            raise Unavailable(f"CouchDB at {address} did not answer a replicator") from None
        async with answer:
            return await _stream(request, answer)


async def _admit(request: web.Request) -> None:
    user = (await caller_of(request)).user
    if not user["name"]:
        raise Refusal(401, "unauthorized", "replicating needs an account with the replicator role")
    # An admin could write design documents, which nothing that faces the internet should carry.
    if Role.REPLICATOR not in user["roles"] or "_admin" in user["roles"]:
        raise Refusal(404, "no_route", "the gateway has this route only for replicator accounts")
    if (request.content_length or 0) > limits.REPLICATION_BYTES:
        raise Refusal(413, "too_large", f"over the limit of {limits.REPLICATION_BYTES} bytes")


async def _pieces(request: web.Request) -> AsyncIterator[bytes]:
    size = 0
    async for piece in request.content.iter_any():
        if (size := size + len(piece)) > limits.REPLICATION_BYTES:
            raise aiohttp.ClientPayloadError("the body is too large")
        yield piece


async def _stream(request: web.Request, answer: aiohttp.ClientResponse) -> web.StreamResponse:
    headers = {"Content-Type": answer.headers.get("Content-Type", ""), "X-Accel-Buffering": "no"}
    response = web.StreamResponse(status=answer.status, headers=headers)
    response.content_length = answer.content_length
    try:
        await response.prepare(request)
        async for piece in answer.content.iter_chunked(_PIECE_BYTES):
            with suppress(SkyloftError):
                await _admit(request)  # A feed can outlast its account.
            await response.write(piece)
    except (aiohttp.ClientError, ConnectionError, TimeoutError, Refusal):
        # Too late for a status. Breaking off keeps half a reply from passing for a whole one.
        if request.transport:
            request.transport.abort()
    return response


def install(app: web.Application, database: Database) -> None:
    relay = Relay(database)
    for name in {"habitat", database.name}:
        app.add_routes(relay.route(method, name, path) for method, path in _ROUTES)
    app.on_shutdown.append(relay.close)

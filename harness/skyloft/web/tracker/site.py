"""The tracker's routes, under the same access rule as uploads."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler

from skyloft.errors import SkyloftError
from skyloft.flights.archive import Archive
from skyloft.flights.exports import FORMATS, export
from skyloft.flights.exports.selection import BadSelection, select
from skyloft.flights.exports.track import Track
from skyloft.web.context import caller_of, reply
from skyloft.web.refusal import Refusal
from skyloft.web.tracker import assets, summaries
from skyloft.web.tracker.live import Feed

T = TypeVar("T")

# Offered on the page, and asked for only once a viewer switches it on.
STREET_MAP = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src * data:; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "origin",
}


class Site:
    def __init__(self, archive: Archive, tile_url: str | None) -> None:
        self._archive = archive
        self._tiles = {"url": tile_url or STREET_MAP, "on": tile_url is not None}
        self._files = assets.files()
        self.feed = Feed(archive.database)
        # Threads of its own, so that readers who wait for an index never hold up a login.
        self._readers = ThreadPoolExecutor(8, "skyloft-tracker")

    def routes(self) -> dict[str, Handler]:
        return {
            "/": self._file,
            "/static/{name}": self._file,
            "/api/payloads": self._payloads,
            "/api/flights": self._flights,
            "/api/track": self._about_track(lambda t, q: summaries.overview(t, "sketch" in q)),
            "/api/recent": self._about_track(lambda t, _: summaries.recent(t)),
            "/api/field": self._about_track(lambda t, q: summaries.field(t, q.get("name", ""))),
            "/api/listeners": self._about_track(lambda t, _: summaries.listeners(t)),
            "/api/events": self._events,
            "/export": self._export,
        }

    def _read(self, work: Callable[..., T], *args: Any) -> Awaitable[T]:
        return asyncio.get_running_loop().run_in_executor(self._readers, work, *args)

    async def _file(self, request: web.Request) -> web.Response:
        if not (path := self._files.get(request.match_info.get("name", "index.html"))):
            raise web.HTTPNotFound
        response = await assets.respond(request, path)
        response.headers.update(_HEADERS)
        return response

    async def _payloads(self, _: web.Request) -> web.Response:
        return reply(
            {"tiles": self._tiles, "payloads": await self._read(summaries.payloads, self._archive)}
        )

    async def _flights(self, request: web.Request) -> web.Response:
        return reply(
            await self._read(summaries.flights, self._archive, request.query.get("payload", ""))
        )

    async def _track(self, request: web.Request) -> Track:
        payload, since, until, flight = map(
            request.query.get, ("payload", "since", "until", "flight")
        )
        if not payload:
            raise Refusal(400, "bad_request", "payload must name the payload")
        if flight is not None and not re.fullmatch(r"-?[0-9]{1,6}", flight):
            raise Refusal(
                400, "bad_request", "flight must be a number: 1 is the first, -1 the latest"
            )
        try:
            return await self._read(
                select, self._archive, payload, since, until, flight and int(flight)
            )
        except BadSelection as error:
            raise Refusal(400, "bad_request", str(error)) from None

    def _about_track(self, summarise: Callable[[Track, Any], object]) -> Handler:
        async def handler(request: web.Request) -> web.Response:
            return reply(await self._read(summarise, await self._track(request), request.query))

        return handler

    async def _events(self, request: web.Request) -> web.StreamResponse:
        headers = {
            "Content-Type": "text/event-stream",
            "Cache-Control": "no-store",
            "X-Accel-Buffering": "no",
        }
        response = web.StreamResponse(headers=headers)
        with self.feed.watch() as events, suppress(ConnectionError, Refusal):
            await response.prepare(request)
            async for event in events:
                with suppress(SkyloftError):
                    await caller_of(request)  # The account may have been removed since.
                await response.write(event)
        return response

    async def _export(self, request: web.Request) -> web.StreamResponse:
        format = request.query.get("format", "csv").lower()
        if format not in FORMATS:
            raise Refusal(400, "bad_request", f"format must be one of {', '.join(FORMATS)}")
        track = await self._track(request)
        if not await self._read(self._archive.count, track.payload):
            raise Refusal(404, "not_found", "no such payload has sent a position")
        name = re.sub(r"[^A-Za-z0-9_-]", "_", track.payload)[:60]
        response = web.StreamResponse(headers=_HEADERS)
        response.content_type, response.charset = FORMATS[format].media_type, "utf-8"
        response.headers["Content-Disposition"] = f'attachment; filename="{name}.{format}"'
        pieces = export(track, format)
        try:
            await response.prepare(request)
            while (piece := await self._read(next, pieces, None)) is not None:
                await response.write(piece)
        except (SkyloftError, ConnectionError):
            # Too late for a status. Breaking off keeps half a file from passing for a whole one.
            if request.transport:
                request.transport.abort()
        return response


def _guarded(handler: Handler) -> Handler:
    async def guarded(request: web.Request) -> web.StreamResponse:
        await caller_of(request)
        return await handler(request)

    return guarded


def install(app: web.Application, archive: Archive, tile_url: str | None) -> None:
    site = Site(archive, tile_url)
    app.add_routes(
        web.get(path, _guarded(handler), allow_head=False)
        for path, handler in site.routes().items()
    )

    async def close(_: web.Application) -> None:
        site.feed.close()

    app.on_shutdown.append(close)

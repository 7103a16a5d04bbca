"""What a page asks for once: a search, a moment of a replay, a download."""

import asyncio
import re
import weakref

from aiohttp import web
from cachetools import TTLCache

from skyloft.couch import Json
from skyloft.errors import SkyloftError
from skyloft.flights.archive import Archive
from skyloft.flights.exports import FORMATS, export
from skyloft.flights.exports.selection import BadSelection, select
from skyloft.flights.records import NoFlight
from skyloft.web.context import reply
from skyloft.web.refusal import Refusal
from skyloft.web.tracker import details
from skyloft.web.tracker.cards import listing
from skyloft.web.tracker.feed import Feed

_FOUND = 100
# A download holds its flight in memory until it has been read, so the rest wait their turn.
_DOWNLOADS = 4


def _time(request: web.Request, name: str, default: str = "") -> int:
    if not re.fullmatch(r"-?[0-9]{1,14}", text := request.query.get(name, default)):
        raise Refusal(400, "bad_request", f"{name} must be a time in milliseconds")
    return int(text)


def payload_of(request: web.Request) -> str:
    if not (payload := request.query.get("payload")):
        raise Refusal(400, "bad_request", "payload must name the payload")
    return payload


class Queries:
    def __init__(self, archive: Archive, feed: Feed) -> None:
        self._archive, self._feed = archive, feed
        self._downloads = asyncio.Semaphore(_DOWNLOADS)
        self._moments: TTLCache[object, Json] = TTLCache(250, 120)

    async def flights(self, request: web.Request) -> web.Response:
        """The latest flights that have every word in their names, and overlap the times."""
        words = request.query.get("text", "").casefold().split()
        since, until = _time(request, "since", "-" + "9" * 14), _time(request, "until", "9" * 14)
        flights = await self._feed.run((await self._feed.live()).flights)
        found = [
            each
            for each in map(listing, sorted(flights, key=lambda f: f.start, reverse=True))
            if since <= each["end"] and each["start"] <= until
            if all(word in f"{each['payload']} {each['name'] or ''}".casefold() for word in words)
        ]
        return reply({"count": len(found), "flights": found[:_FOUND]})

    async def moment(self, request: web.Request) -> web.Response:
        history = await self._feed.run((await self._feed.live()).history, payload_of(request))
        database, at = self._archive.database, _time(request, "at")
        key = weakref.ref(history), at
        try:
            moment = self._moments.get(key) or await self._feed.run(
                details.moment, database, history, at
            )
        except NoFlight as error:
            raise Refusal(404, "not_found", str(error)) from None
        return reply(self._moments.setdefault(key, moment))

    async def export(self, request: web.Request) -> web.StreamResponse:
        async with self._downloads:
            return await self._export(request)

    async def _export(self, request: web.Request) -> web.StreamResponse:
        format = request.query.get("format", "csv").lower()
        if format not in FORMATS:
            raise Refusal(400, "bad_request", f"format must be one of {', '.join(FORMATS)}")
        payload, choice = payload_of(request), map(request.query.get, ("since", "until", "flight"))
        try:
            track = await self._feed.run(select, self._archive, payload, *choice)
        except BadSelection as error:
            raise Refusal(400, "bad_request", str(error)) from None
        if not (await self._feed.run(self._archive.history, payload)).transmissions:
            raise Refusal(404, "not_found", "no such payload has been heard")
        name = await self._feed.run(track.file_name, format)
        response = web.StreamResponse()
        response.content_type, response.charset = FORMATS[format].media_type, "utf-8"
        response.headers["Content-Disposition"] = f'attachment; filename="{name}"'
        pieces = export(track, format)
        try:
            await response.prepare(request)
            while (piece := await self._feed.run(next, pieces, None)) is not None:
                await response.write(piece)
        except (SkyloftError, ConnectionError):
            # Too late for a status. Breaking off keeps half a file from passing for a whole one.
            if request.transport:
                request.transport.abort()
        return response

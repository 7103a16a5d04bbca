"""The maps under the flights: the offline world, and streets from a file or a tile server."""

import asyncio
import logging
from pathlib import Path

import aiohttp
from aiohttp import web

from skyloft.couch import Json
from skyloft.errors import SkyloftError
from skyloft.web.tracker.tilefiles import VECTOR, TileFile, open_tiles

log = logging.getLogger(__name__)

WORLD = Path(__file__).with_name("static") / "vendor" / "world.mbtiles"
# Offered on the page, and asked for only once a viewer switches it on.
_PUBLIC_STREETS = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
_PUBLIC_CREDIT = "© OpenStreetMap contributors"
_OWN_ROUTE = "tiles/streets/{z}/{x}/{y}"
_HEADERS = {"Cache-Control": "private, max-age=86400"}
_RELAY_SECONDS = 10


def _open(path: Path | None) -> TileFile | None:
    """A bad map must not keep the gateway from taking uploads."""
    try:
        return open_tiles(path) if path else None
    except SkyloftError as error:
        log.error("%s", error)
        return None


def _place(request: web.Request) -> tuple[int, int, int]:
    zoom, x, y = (int(request.match_info[name]) for name in "zxy")
    if zoom > 24 or max(x, y) >= 2**zoom:
        raise web.HTTPNotFound
    return zoom, x, y


async def _from_file(file: TileFile | None, request: web.Request) -> web.Response:
    if not (file and (tile := await asyncio.to_thread(file.read, *_place(request)))):
        return web.Response(status=204)
    packed = {"Content-Encoding": "gzip"} if tile.startswith(b"\x1f\x8b") else {}
    return web.Response(body=tile, content_type=file.media_type, headers=_HEADERS | packed)


class Tiles:
    def __init__(self, url: str | None, file: Path | None) -> None:
        self._url = url
        self._world, self._file = _open(WORLD), _open(file)
        # An address that may hold a password or a key is fetched here, and no viewer sees it.
        self._secret = bool(url and "://" in url and {"@", "?"} & set(url))
        self._client = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_RELAY_SECONDS))

    def describe(self) -> Json:
        """Where the page gets its streets. Those that the operator chose are on from the start."""
        if file := self._file:
            facts = {
                "zooms": file.zooms,
                "edges": file.bounds,
                "credit": file.credit or _PUBLIC_CREDIT,
            }
            return {"url": _OWN_ROUTE, "on": True, "vector": file.media_type == VECTOR, **facts}
        url = _OWN_ROUTE if self._secret else self._url or _PUBLIC_STREETS
        return {"url": url, "on": bool(self._url), "zooms": (0, 19), "credit": _PUBLIC_CREDIT}

    async def world(self, request: web.Request) -> web.Response:
        return await _from_file(self._world, request)

    async def streets(self, request: web.Request) -> web.Response:
        if self._url and self._secret and not self._file:
            return await self._relay(self._url, request)
        return await _from_file(self._file, request)

    async def _relay(self, url: str, request: web.Request) -> web.Response:
        for name, value in zip("zxysr", (*_place(request), "a", ""), strict=True):
            url = url.replace(f"{{{name}}}", str(value))
        # A key may be tied to the site that uses it.
        headers = {"User-Agent": "skyloft", "Referer": request.headers.get("Referer", "")}
        try:
            async with self._client.get(url, headers=headers) as reply:
                kind = reply.content_type
                # Anything but a picture might quote the address, or hold a script.
                if reply.ok and kind.startswith("image/") and "svg" not in kind:
                    body = await reply.read()
                    return web.Response(body=body, content_type=kind, headers=_HEADERS)
                cause = f"it answered {reply.status} with {kind}"
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            cause = type(error).__name__  # Its text has the address in it.
        return web.Response(status=502, text=f"The tile server gave no tile: {cause}.")

    async def close(self) -> None:
        await self._client.close()

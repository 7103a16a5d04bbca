"""The service's routes, and its life from start to SIGTERM."""

import asyncio
import logging
from urllib.parse import parse_qs

from aiohttp import web
from aiohttp.typedefs import Handler

from skyloft.channels.records import (
    MAX_VERSION,
    ChannelError,
    StaleVersion,
    UnknownToken,
    is_name,
    version_of,
)
from skyloft.channels.service.hub import Hub
from skyloft.channels.service.options import Options
from skyloft.channels.service.session import Session
from skyloft.errors import SkyloftError
from skyloft.serving import BadEncoding, Bounds, Crowded, address_of, read_body, serve_until_signal
from skyloft.settings import Settings

log = logging.getLogger(__name__)
HUB = web.AppKey("hub", Hub)
_BODY_BYTES = 4_096
_BODY_SECONDS = 10
# A device that has vanished without a word is found out by a WebSocket ping.
_HEARTBEAT_SECONDS = 300
# Connections beyond the devices', for application servers and for refusing devices in words.
_OTHER_CONNECTIONS = 1_000
_SOON = {"Retry-After": "1"}


async def _device(request: web.Request) -> web.StreamResponse:
    hub = request.app[HUB]
    if hub.is_full:
        limit = f"the service is at its limit of {hub.options.connections} connections"
        raise web.HTTPServiceUnavailable(text=limit, headers={"Retry-After": "30"})
    socket = web.WebSocketResponse(
        protocols=["push-notification"],
        max_msg_size=hub.options.frame_bytes + 1,
        heartbeat=_HEARTBEAT_SECONDS,
        compress=False,  # Its buffers would be most of a connection's memory.
        timeout=2,
    )
    scheme = "https" if request.headers.get("X-Forwarded-Proto") == "https" else "http"
    url = (hub.options.url or f"{scheme}://{request.host}").rstrip("/")
    session = Session(hub, socket, address_of(request), f"{url}/update/")
    async with hub.holding(session):
        await socket.prepare(request)
        await session.run()
    return socket


async def _update(request: web.Request) -> web.Response:
    desk, token = request.app[HUB].desk, request.match_info["token"]
    version = await _version(request)
    result = await desk.notify(token, version) if is_name(token) else None
    if result is None or isinstance(result, UnknownToken):
        raise web.HTTPNotFound(text="no channel has this token")
    # A sender that missed the reply may repeat itself: that version is stored.
    if isinstance(result, StaleVersion) and not (version and version == result.current):
        raise web.HTTPConflict(text=str(result))
    if isinstance(result, ChannelError) and not isinstance(result, StaleVersion):
        raise result
    return web.Response()


async def _version(request: web.Request) -> int | None:
    """None for a request that names none, and so asks for the next."""
    try:
        body = await read_body(request, _BODY_BYTES, _BODY_SECONDS)
    except (TimeoutError, ConnectionError, Crowded, BadEncoding):
        raise web.HTTPBadRequest(text="the body did not arrive whole") from None
    form = body.decode(errors="replace").strip() or request.query_string
    given = parse_qs(form, keep_blank_values=True).get("version", [])
    version = version_of(given[0].strip()) if len(given) == 1 else None
    if version is None and (given or body.strip()):
        raise web.HTTPBadRequest(
            text=f"the body must be version=N, with a whole number from 1 to {MAX_VERSION}"
        )
    return version


async def _health(request: web.Request) -> web.Response:
    hub = request.app[HUB]
    await hub.ready()
    await asyncio.to_thread(hub.desk.database.request, "GET", timeout=5)
    return web.json_response({"status": "ok"})


@web.middleware
async def _refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Neither a path nor a header is logged, since they hold tokens."""
    hub, address = request.app[HUB], address_of(request)
    try:
        if not hub.rates.take(address):
            raise web.HTTPTooManyRequests(text=hub.over_rate, headers=_SOON)
        return await handler(request)
    except web.HTTPError as refusal:
        log.info("refused a request from %s: %d %s", address, refusal.status, refusal.reason)
        raise
    except SkyloftError as error:
        log.warning("failed a request from %s: %s", address, error)
        text = "the database is unavailable; try again"
        raise web.HTTPServiceUnavailable(text=text, headers=_SOON) from None


def build(settings: Settings, options: Options) -> web.Application:
    app = web.Application(middlewares=[_refusals])
    hub = app[HUB] = Hub(settings, options)
    app.router.add_get("/simplepush/websocket", _device, allow_head=False)
    app.router.add_put("/update/{token}", _update)
    app.router.add_get("/health", _health)

    async def start(_: web.Application) -> None:
        hub.start()

    app.on_startup.append(start)
    app.on_shutdown.append(lambda _: hub.stop())
    return app


def bounds(options: Options) -> Bounds:
    return Bounds(connections=options.connections + _OTHER_CONNECTIONS)


async def serve(settings: Settings, host: str, port: int, options: Options) -> None:
    # aiohttp's warning about an unknown subprotocol quotes the header.
    logging.getLogger("aiohttp.websocket").setLevel(logging.ERROR)
    await serve_until_signal(
        build(settings, options),
        bounds(options),
        host,
        port,
        lambda port: log.info("listening on http://%s:%d", host, port),
    )

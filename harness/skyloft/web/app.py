"""The gateway put together, and its life from start to SIGTERM."""

import asyncio
import logging
import signal
import threading

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from skyloft.errors import SkyloftError
from skyloft.flights.archive import Archive
from skyloft.operations.heal import archive_healer
from skyloft.settings import Settings
from skyloft.web import forms, habitat, limits, messages, metrics
from skyloft.web.access import Access, address_of
from skyloft.web.context import ACCESS, CALLER, INTAKE, reply
from skyloft.web.intake import Intake, log_refusal
from skyloft.web.refusal import Refusal
from skyloft.web.tracker import site

log = logging.getLogger(__name__)


@web.middleware
async def _refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    detail = ""
    try:
        return await handler(request)
    except Refusal as raised:
        refusal = raised
    except web.HTTPClientError as error:
        refusal = Refusal(error.status, "no_route", "the gateway has no such route")
    except SkyloftError as error:
        refusal = Refusal(503, "unavailable", "the database is unavailable; try again")
        detail = f" ({error})"
    route = request.match_info.route.resource
    # The path itself is not logged, since a misdirected one could hold a token.
    name = f"{request.method} {route.canonical if route else 'an unknown path'}"
    who = request.get(CALLER) or address_of(request)
    log_refusal(who, name, refusal.status, refusal.reason + detail)
    return refusal.response()


def build(settings: Settings, public: bool, rate: float) -> web.Application:
    archive = Archive(settings)
    app = web.Application(middlewares=[_refusals], client_max_size=limits.BODY_BYTES)
    app[ACCESS] = Access(archive.database.couch, public)
    app[INTAKE] = Intake(archive.database, rate)

    async def health(_: web.Request) -> web.Response:
        await asyncio.to_thread(archive.database.request, "GET", timeout=limits.SILENT_SECONDS)
        return reply({"status": "ok"})

    async def prometheus(_: web.Request) -> web.Response:
        headers = {"Content-Type": CONTENT_TYPE_LATEST}
        return web.Response(body=generate_latest(metrics.REGISTRY), headers=headers)

    app.add_routes([web.get("/health", health), web.get("/metrics", prometheus)])
    for route in [*habitat.routes(settings.archive_db), *forms.routes, *messages.routes]:
        # An address that ends in a slash is often joined to a path that starts with one.
        app.add_routes(
            web.route(route.method, top + route.path, route.handler) for top in ("", "/")
        )
    site.install(app, archive, settings.tile_url)
    return app


async def serve(settings: Settings, host: str, port: int, public: bool, rate: float) -> None:
    """Serve until SIGTERM or SIGINT, then finish what has been accepted."""
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    # aiohttp's own log of a malformed request quotes its headers, and so its password.
    logging.getLogger("aiohttp.server").addFilter(_without_request_text)
    runner = web.AppRunner(build(settings, public, rate), access_log=None, shutdown_timeout=30)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port, backlog=2_048).start()
    except OSError as error:
        cause = error.strerror or error
        raise SkyloftError(
            f"cannot listen on {host}:{port} ({cause}); try another --port"
        ) from None
    audience = "anyone" if public else "accounts"
    log.info("listening on http://%s:%d for %s", host, runner.addresses[0][1], audience)
    # This account may not remove revisions, but it can save their union so that none is hidden.
    threading.Thread(target=archive_healer(settings, remove=False).follow, daemon=True).start()
    await stopping.wait()
    await runner.cleanup()


def _without_request_text(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(record.exc_info[1], HttpProcessingError):
        record.msg, record.args, record.exc_info = "refused a request that is not HTTP", (), None
    return True

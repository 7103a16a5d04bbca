"""The gateway put together, and its life from start to SIGTERM."""

import asyncio
import logging
import threading

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from skyloft.errors import SkyloftError
from skyloft.flights.archive import Archive
from skyloft.operations.heal import archive_healer
from skyloft.serving import serve_until_signal
from skyloft.settings import Settings
from skyloft.web import (
    configurations,
    forms,
    habitat,
    limits,
    messages,
    metrics,
    relay,
    rockblock,
    sondehub,
)
from skyloft.web.access import Access
from skyloft.web.context import ACCESS, INTAKE, reply, turn_away
from skyloft.web.intake import Intake
from skyloft.web.refusal import Refusal
from skyloft.web.tracker import site

log = logging.getLogger(__name__)


@web.middleware
async def _refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as refusal:
        return turn_away(request, refusal)
    except web.HTTPClientError as error:
        return turn_away(
            request, Refusal(error.status, "no_route", "the gateway has no such route")
        )
    except SkyloftError as error:
        return turn_away(request, Refusal.unavailable(error))


def build(settings: Settings, public: bool, rate: float) -> web.Application:
    archive = Archive(settings)
    app = web.Application(middlewares=[_refusals])
    app[ACCESS] = Access(archive.database.couch, public, settings.home)
    app[INTAKE] = Intake(archive.database, rate)

    async def health(_: web.Request) -> web.Response:
        await asyncio.to_thread(archive.database.request, "GET", timeout=limits.SILENT_SECONDS)
        return reply({"status": "ok"})

    async def prometheus(_: web.Request) -> web.Response:
        headers = {"Content-Type": CONTENT_TYPE_LATEST}
        return web.Response(body=generate_latest(metrics.REGISTRY), headers=headers)

    app.add_routes([web.get("/health", health), web.get("/metrics", prometheus)])
    for route in [
        *habitat.routes(settings.archive_db),
        *forms.routes,
        *messages.routes,
        *sondehub.routes,
        *configurations.routes(archive.database),
        *rockblock.routes(settings.archive_db),
    ]:
        # An address that ends in a slash is often joined to a path that starts with one.
        app.add_routes(
            web.route(route.method, top + route.path, route.handler) for top in ("", "/")
        )
    relay.install(app, archive.database)
    site.install(app, archive, settings)
    return app


async def serve(settings: Settings, host: str, port: int, public: bool, rate: float) -> None:
    """Serve until SIGTERM or SIGINT, then finish what has been accepted."""

    def started(port: int) -> None:
        log.info("listening on http://%s:%d for %s", host, port, "anyone" if public else "accounts")
        # This account may not remove revisions, but it can save their union so that none is hidden.
        threading.Thread(target=archive_healer(settings, remove=False).follow, daemon=True).start()

    await serve_until_signal(build(settings, public, rate), limits.CONNECTIONS, host, port, started)

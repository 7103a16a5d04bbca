"""The tracker's routes. All that tell of a flight are under the same access rule as uploads."""

from aiohttp import web
from aiohttp.typedefs import Handler

from skyloft.errors import SkyloftError
from skyloft.flights.archive import Archive
from skyloft.settings import Settings
from skyloft.web import messages
from skyloft.web.context import caller_of
from skyloft.web.refusal import Refusal
from skyloft.web.tracker import pages
from skyloft.web.tracker.admin import ACTIONS, Admin
from skyloft.web.tracker.feed import Feed
from skyloft.web.tracker.queries import Queries
from skyloft.web.tracker.tiles import Tiles
from skyloft.web.tracker.viewers import Viewers

_TILE = "{z:[0-9]{1,2}}/{x:[0-9]{1,8}}/{y:[0-9]{1,8}}"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src * data:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "origin",
    "Cache-Control": "private, no-cache",
}


def _explained(handler: Handler, guarded: bool) -> Handler:
    async def explained(request: web.Request) -> web.StreamResponse:
        try:
            if guarded:
                await caller_of(request)
            return await handler(request)
        except Refusal as refusal:
            return pages.explain(request, refusal)
        except SkyloftError as error:
            return pages.explain(request, Refusal.unavailable(error))

    return explained


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    if request.method == "GET":
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)


def install(app: web.Application, archive: Archive, settings: Settings) -> None:
    feed, tiles = Feed(archive), Tiles(settings.tile_url, settings.tile_file)
    viewers = Viewers(feed, tiles.describe())
    queries, admin = Queries(archive, feed), Admin(archive.database, feed)
    open_to_all: list[tuple[str, str, Handler]] = [
        ("GET", "/sign-in", pages.sign_in_form),
        ("POST", "/sign-in", pages.sign_in),
        ("POST", "/sign-out", pages.sign_out),
        ("GET", "/offline.js", pages.offline_worker),
    ]
    guarded: list[tuple[str, str, Handler]] = [
        ("GET", "/", pages.tracker),
        ("GET", "/export", queries.export),
        ("GET", f"/tiles/world/{_TILE}", tiles.world),
        ("GET", f"/tiles/streets/{_TILE}", tiles.streets),
        ("GET", "/api/events", viewers.events),
        ("GET", "/api/flights", queries.flights),
        ("GET", "/api/moment", queries.moment),
        ("GET", "/api/admin", admin.notes),
        ("POST", f"/api/admin/{{action:{'|'.join(ACTIONS)}}}", admin.act),
        ("POST", "/api/messages", messages.messages),
    ]
    for routes in (open_to_all, guarded):
        for method, path, handler in routes:
            app.router.add_route(method, path, _explained(handler, routes is guarded))
    app.router.add_static("/static", pages.STATIC)

    async def close(_: web.Application) -> None:
        viewers.dismiss()
        await tiles.close()
        await feed.close()

    app.on_response_prepare.append(_add_headers)
    app.on_shutdown.append(close)

"""The HTML that the gateway serves, and signing in and out."""

import html
from pathlib import Path

from aiohttp import web

from skyloft.web.access import check_site
from skyloft.web.context import ACCESS, body_of, parse_json, reply, turn_away
from skyloft.web.refusal import Refusal
from skyloft.web.sessions import LIFE_SECONDS

STATIC = Path(__file__).with_name("static")
_PAGES = Path(__file__).with_name("html")
_NO_LIBRARIES = (
    "the tracker's libraries are missing; its operator has to install skyloft again. "
    "Uploads are still being stored"
)


def page(name: str, status: int = 200, reason: str = "") -> web.Response:
    text = (_PAGES / f"{name}.html").read_text(encoding="utf-8")
    return web.Response(
        text=text.replace("$reason", html.escape(reason[:1].upper() + reason[1:])),
        status=status,
        content_type="text/html",
    )


def explain(request: web.Request, refusal: Refusal) -> web.Response:
    """A refusal, as a page for a person and as JSON for a program.

    A browser is never asked for Basic authentication: it would show a dialog of its own, and keep
    the password past signing out.
    """
    response = turn_away(request, refusal)
    accepted = request.headers.get("Accept", "")
    if "text/html" in accepted:
        if refusal.status == 401:
            return page("sign-in", 401)
        return page("problem", refusal.status, refusal.reason)
    if "X-Skyloft-Page" in request.headers or accepted.startswith("image/"):
        response.headers.pop("WWW-Authenticate", None)
    return response


async def fields_of(request: web.Request, *names: str) -> list[str]:
    """Texts from a JSON body. One that is left out is empty."""
    body = parse_json(await body_of(request))
    values = [body.get(name, "") if isinstance(body, dict) else None for name in names]
    if len(texts := [value for value in values if isinstance(value, str)]) < len(names):
        raise Refusal(400, "bad_request", f"the body needs {', '.join(names)} as text")
    return texts


async def tracker(_: web.Request) -> web.Response:
    if not (STATIC / "vendor" / "stamp").exists():
        raise Refusal(503, "unavailable", _NO_LIBRARIES)
    return page("tracker")


async def sign_in_form(_: web.Request) -> web.Response:
    return page("sign-in")


async def offline_worker(_: web.Request) -> web.FileResponse:
    """A service worker looks after only the paths below its own."""
    return web.FileResponse(STATIC / "offline.js")


async def sign_in(request: web.Request) -> web.Response:
    check_site(request)
    access = request.app[ACCESS]
    token = await access.sign_in(request, *await fields_of(request, "name", "password"))
    response = reply({})
    response.set_cookie(
        access.sessions.cookie,
        token,
        max_age=LIFE_SECONDS,
        httponly=True,
        samesite="Lax",
        secure=request.headers.get("Origin", "").startswith("https:"),
    )
    return response


async def sign_out(request: web.Request) -> web.Response:
    check_site(request)
    request.app[ACCESS].sign_out(request)
    response = reply({})
    response.del_cookie(request.app[ACCESS].sessions.cookie)
    return response

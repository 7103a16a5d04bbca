"""What every route needs: the caller, the body, and the gateway's parts."""

from typing import Any

import orjson
from aiohttp import web

from skyloft.serving import BadEncoding, Crowded, address_of, read_body
from skyloft.web import limits
from skyloft.web.access import Access, Caller
from skyloft.web.intake import Intake
from skyloft.web.refusal import Refusal, log_refusal

ACCESS = web.AppKey("access", Access)
INTAKE = web.AppKey("intake", Intake)
CALLER = web.RequestKey("caller", Caller)


async def caller_of(request: web.Request) -> Caller:
    """The caller, if the access rule admits them."""
    caller = request[CALLER] = await request.app[ACCESS].identify(request)
    return caller


async def body_of(request: web.Request) -> bytes:
    """Unpacked, if it came gzipped."""
    try:
        return await read_body(request, limits.BODY_BYTES, limits.BODY_SECONDS)
    except web.HTTPRequestEntityTooLarge:
        reason = f"the body is over the limit of {limits.BODY_BYTES} bytes"
        raise Refusal(413, "too_large", reason) from None
    except BadEncoding:
        raise Refusal(400, "bad_request", "the body is not the gzip that it claims to be") from None
    except Crowded:
        raise Refusal(503, "busy", "too many bodies are arriving at once; try again") from None
    except (TimeoutError, ConnectionError):
        raise Refusal(408, "incomplete", "the body did not arrive whole") from None


def parse_json(text: bytes | str, what: str = "the body") -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise Refusal(400, "bad_request", f"{what} is not JSON: {error.msg}") from None


def turn_away(request: web.Request, refusal: Refusal) -> web.Response:
    """Log a refusal, and make its reply."""
    route = request.match_info.route.resource
    # The path itself is not logged, since a misdirected one could hold a token.
    name = f"{request.method} {route.canonical if route else 'an unknown path'}"
    log_refusal(request.get(CALLER) or address_of(request), name, refusal)
    return refusal.response()


def reply(value: Any, status: int = 200) -> web.Response:
    body = orjson.dumps(value, option=orjson.OPT_UTC_Z)
    return web.Response(body=body, status=status, content_type="application/json")

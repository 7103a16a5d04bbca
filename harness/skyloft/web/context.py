"""What every route needs: the caller, the body, and the gateway's parts."""

import asyncio
from typing import Any

import orjson
from aiohttp import web

from skyloft.web import limits
from skyloft.web.access import Access, Caller
from skyloft.web.intake import Intake
from skyloft.web.refusal import Refusal

ACCESS = web.AppKey("access", Access)
INTAKE = web.AppKey("intake", Intake)
CALLER = web.RequestKey("caller", Caller)


async def caller_of(request: web.Request) -> Caller:
    """The caller, if the access rule admits them."""
    caller = request[CALLER] = await request.app[ACCESS].identify(request)
    return caller


async def body_of(request: web.Request) -> bytes:
    too_large = Refusal(
        413, "too_large", f"the body is over the limit of {limits.BODY_BYTES} bytes"
    )
    if (request.content_length or 0) > limits.BODY_BYTES:
        raise too_large
    try:
        async with asyncio.timeout(limits.BODY_SECONDS):
            return await request.read()
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except (TimeoutError, ConnectionError, web.RequestPayloadError):
        raise Refusal(408, "incomplete", "the body did not arrive whole") from None


def parse_json(text: bytes | str, what: str = "the body") -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise Refusal(400, "bad_request", f"{what} is not JSON: {error.msg}") from None


def reply(value: Any, status: int = 200) -> web.Response:
    body = orjson.dumps(value, option=orjson.OPT_UTC_Z)
    return web.Response(body=body, status=status, content_type="application/json")

"""habitat's `http_post` form, which is how a RockBLOCK modem's Iridium messages are delivered."""

import base64
from datetime import UTC, datetime
from urllib.parse import parse_qsl

from aiohttp import web

from skyloft.archive.upload import Upload
from skyloft.couch import Json
from skyloft.policy import Role
from skyloft.web.context import INTAKE, body_of, caller_of
from skyloft.web.refusal import Refusal


def routes(database: str) -> list[web.RouteDef]:
    return [
        web.post(f"/{name}/_design/payload_telemetry/_update/http_post", http_post)
        for name in {"habitat", database}
    ]


def _from_hex(data: str) -> bytes:
    try:
        return bytes.fromhex(data)
    except ValueError:
        raise Refusal(400, "bad_request", "data must be the message in hex") from None


def _transmit_time(text: str) -> datetime:
    try:
        return datetime.strptime(text, "%y-%m-%d %H:%M:%S").replace(tzinfo=UTC)
    except ValueError:
        raise Refusal(400, "bad_request", "transmit_time must be like 27-03-06 09:05:03") from None


def _upload(body: bytes, receiver: str | None, user: Json) -> Upload | None:
    # Latin-1 keeps each byte of the sentence as it was sent.
    form = dict(parse_qsl(body.decode("latin-1"), keep_blank_values=True, encoding="latin-1"))
    if "data" not in form:
        raise Refusal(400, "bad_request", "the form must have the field data")
    data = form.pop("data")
    # The vendor's signature of the form is longer than all the rest, and is of no use later.
    form.pop("JWT", None)
    is_rockblock = {"imei", "transmit_time"} <= form.keys()
    # A modem that only checks its mailbox sends no data, and any error makes the vendor repeat it.
    if not (sent := _from_hex(data) if is_rockblock else data.encode("latin-1")):
        return None
    message = {
        "type": "RECEIVED_TELEM",
        "callsign": receiver or (user["name"] if Role.LISTENER in user["roles"] else "HTTP POST"),
        "time_created": _transmit_time(form["transmit_time"]) if is_rockblock else None,
        "data": {"_raw": base64.b64encode(sent).decode()},
        "metadata": {"form": form} if form else None,
    }
    return Upload(message, sender=user)


async def http_post(request: web.Request) -> web.Response:
    caller = await caller_of(request)
    if upload := _upload(await body_of(request), request.query.get("from"), caller.user):
        await request.app[INTAKE].store_one(caller, upload)
    return web.Response(text="OK")

"""habitat's `/transition` forms, turned into messages."""

import base64
import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from aiohttp import web

from skyloft.archive.upload import Upload
from skyloft.couch import Json
from skyloft.web.access import Caller
from skyloft.web.context import INTAKE, body_of, caller_of, parse_json
from skyloft.web.refusal import Refusal

_UNENCODED_DATA = re.compile(r'(?:^|&)data=(?=\{\s*")')
_KINDS = "payload_telemetry|listener_telemetry|listener_information"


def _fields(body: bytes) -> dict[str, str]:
    """A form's fields. lora-gateway does not percent-encode `data`, which may hold & + and %."""
    text = body.decode(errors="surrogateescape")
    unencoded = {}
    if found := _UNENCODED_DATA.search(text):
        with suppress(ValueError, RecursionError):
            _, end = json.JSONDecoder().raw_decode(text, found.end())
            unencoded["data"] = text[found.end() : end]
            text = text[: found.start()] + text[end:]
    return dict(parse_qsl(text, errors="surrogateescape")) | unencoded


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _text(form: dict[str, str], name: str) -> str:
    return _bytes(form.get(name, "")).decode(errors="replace")


def _json(form: dict[str, str], name: str) -> Any:
    return parse_json(_text(form, name), name) if name in form else None


def _raw(form: dict[str, str]) -> str:
    if not (string := form.get("string")):
        raise Refusal(400, "bad_request", "string must hold the sentence")
    match form.get("string_type", "ascii"):
        case "base64":
            # A + that was not percent-encoded arrives as a space.
            return "".join(string.replace(" ", "+").split())
        case "ascii":
            return base64.b64encode(_bytes(string)).decode()
        case "ascii-stripped":
            return base64.b64encode(_bytes(string + "\n")).decode()
    raise Refusal(400, "bad_request", "string_type must be ascii, ascii-stripped or base64")


def _upload(kind: str, form: dict[str, str], caller: Caller) -> Upload:
    message: Json = {
        "callsign": _text(form, "callsign"),
        "time_created": form.get("time_created") or form.get("time"),
    }
    if kind != "payload_telemetry":
        message |= {"type": kind, "data": _json(form, "data")}
        return Upload(message, "document", caller.user, live=True)
    data = {"_raw": _raw(form)}
    message |= {"type": "RECEIVED_TELEM", "data": data, "metadata": _json(form, "metadata")}
    return Upload(message, "message", caller.user, live=True)


async def transition(request: web.Request) -> web.Response:
    caller = await caller_of(request)
    upload = _upload(request.match_info["kind"], _fields(await body_of(request)), caller)
    await request.app[INTAKE].store_one(caller, upload)
    return web.Response(text="OK")


routes = [web.post(f"/transition/{{kind:{_KINDS}}}", transition)]

"""The CouchDB routes that habitat's uploaders call, with the replies that they need."""

import uuid
from typing import Any

from aiohttp import web

from skyloft.archive.upload import Upload
from skyloft.web.access import Caller
from skyloft.web.context import INTAKE, body_of, caller_of, parse_json, reply
from skyloft.web.refusal import Refusal

MAX_UUIDS = 1_000


def routes(database: str) -> list[web.RouteDef]:
    """Uploaders have the name `habitat` built in, whatever the archive's database is called."""
    table = [web.get("/_uuids", uuids)]
    for name in {"habitat", database}:
        handler = f"/{name}/_design/payload_telemetry/_update/add_listener/{{id}}"
        table += [web.put(handler, add_listener), web.post(handler, add_listener)]
        table += [web.post(f"/{name}", document), web.post(f"/{name}/", document)]
        table += [web.put(f"/{name}/{{id:[^_/][^/]*}}", document)]
    return table


async def _json_of(request: web.Request) -> Any:
    # As in CouchDB, a stray byte in a callsign does not cost the upload.
    return parse_json((await body_of(request)).decode(errors="replace"))


async def uuids(request: web.Request) -> web.Response:
    count = request.query.get("count", "1")
    if not (count.isdecimal() and len(count) < 5 and int(count) <= MAX_UUIDS):
        raise Refusal(400, "bad_request", f"count must be a number up to {MAX_UUIDS}")
    return reply({"uuids": [uuid.uuid4().hex for _ in range(int(count))]})


async def add_listener(request: web.Request) -> web.Response:
    caller = await caller_of(request)
    try:
        upload = Upload(await _json_of(request), "add_listener", caller.user, live=True)
        if not upload.done and upload.group != request.match_info["id"]:
            upload.refuse("bad_request", "the id must be the SHA-256 of the text of data._raw")
        await request.app[INTAKE].store_one(caller, upload)
    except Refusal as refusal:
        # Any other error makes lora-gateway send the same hopeless upload for ever.
        if refusal.status in {400, 413}:
            refusal.status = 403
        raise
    return web.Response(status=201, text="OK")


def _document(body: Any, request: web.Request, caller: Caller) -> tuple[Upload, str | None]:
    """The upload and the id that the client gave it. The parsed body is too large to keep."""
    if isinstance(body, dict) and "id" in request.match_info:
        body["_id"] = request.match_info["id"]
    id = body.get("_id") if isinstance(body, dict) else None
    return Upload(body, "document", caller.user, live=True), id if isinstance(id, str) else None


async def document(request: web.Request) -> web.Response:
    caller = await caller_of(request)
    upload, id = _document(await _json_of(request), request, caller)
    outcome = await request.app[INTAKE].store_one(caller, upload)
    # Information is stored under an id of the archive's, but clients check for their own.
    return reply({"ok": True, "id": id or outcome.id, "rev": outcome.rev}, 201)

"""`POST /messages`: one of our own messages, or a list of them."""

from typing import Any

from aiohttp import web

from skyloft.archive.records import Outcome
from skyloft.archive.upload import Upload
from skyloft.couch import Json
from skyloft.web import limits
from skyloft.web.access import Caller
from skyloft.web.context import INTAKE, body_of, caller_of, parse_json, reply
from skyloft.web.refusal import log_refused_of


def _describe(outcome: Outcome) -> Json:
    if outcome.ok:
        return {"result": outcome.result, "id": outcome.id}
    return {"result": outcome.result, "error": outcome.error, "reason": outcome.reason}


def _uploads(body: Any, caller: Caller) -> Upload | list[Upload]:
    """A parsed body is many times the size of its uploads, so it must not outlive this call."""
    if not isinstance(body, list):
        return Upload(body, sender=caller.user, live=True)
    limits.check_count(body)
    # Times of upload that differ cannot all be now: that list is a copy of old messages.
    clocks = [message.get("time_uploaded") for message in body if isinstance(message, dict)]
    live = all(clock == clocks[0] for clock in clocks)
    return [Upload(message, sender=caller.user, live=live) for message in body]


async def messages(request: web.Request) -> web.Response:
    caller = await caller_of(request)
    uploads = _uploads(parse_json(await body_of(request)), caller)
    intake = request.app[INTAKE]
    if isinstance(uploads, Upload):
        outcome = await intake.store_one(caller, uploads)
        return reply(_describe(outcome), 200 if outcome.result == "unchanged" else 201)
    outcomes = await intake.store(caller, uploads)
    log_refused_of(caller, "/messages", outcomes)
    return reply([_describe(outcome) for outcome in outcomes])


routes = [web.post("/messages", messages)]

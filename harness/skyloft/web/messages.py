"""`POST /messages`: one of our own messages, or a list of them."""

from aiohttp import web

from skyloft.archive.records import Outcome
from skyloft.archive.upload import Upload
from skyloft.couch import Json
from skyloft.web import limits
from skyloft.web.context import INTAKE, body_of, caller_of, parse_json, reply
from skyloft.web.intake import log_refusal
from skyloft.web.refusal import Refusal


def _describe(outcome: Outcome) -> Json:
    if outcome.ok:
        return {"result": outcome.result, "id": outcome.id}
    return {"result": outcome.result, "error": outcome.error, "reason": outcome.reason}


async def messages(request: web.Request) -> web.Response:
    caller = await caller_of(request)
    body = parse_json(await body_of(request))
    intake = request.app[INTAKE]
    if not isinstance(body, list):
        outcome = await intake.store_one(caller, Upload(body, sender=caller.user))
        return reply(_describe(outcome), 200 if outcome.result == "unchanged" else 201)
    if len(body) > limits.BATCH_MESSAGES:
        raise Refusal(413, "too_large", f"send at most {limits.BATCH_MESSAGES} messages at a time")
    outcomes = await intake.store(caller, [Upload(message, sender=caller.user) for message in body])
    for number, outcome in enumerate(outcomes, 1):
        if not outcome.ok:
            refusal = Refusal.of(outcome)
            log_refusal(caller, f"message {number} of /messages", refusal.status, refusal.reason)
    return reply([_describe(outcome) for outcome in outcomes])


routes = [web.post("/messages", messages)]

"""SondeHub's two upload routes, with the replies that its clients need.

Those clients keep nothing for later. They drop a batch at a 429, a 503 or a wait of 6.1 seconds,
and only after a 500 do they all try again, which they do at once and five times.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from skyloft.archive.records import Outcome
from skyloft.archive.upload import Upload
from skyloft.errors import SkyloftError
from skyloft.receivers import sondehub
from skyloft.times import aware
from skyloft.web import limits
from skyloft.web.access import Caller
from skyloft.web.context import INTAKE, body_of, caller_of, reply, turn_away
from skyloft.web.refusal import Refusal, log_refused_of

ANSWER_SECONDS = 5
# A 500 is held back until then, so that five tries outlast a restart of CouchDB.
RETRY_SECONDS = 4
_PASSING = {408, 429, 503}
_STORED = "^v^ telm logged"
_ERRORS_LISTED = 100
_HALF_A_DAY = timedelta(hours=12)


def _patient(store: Callable[[web.Request, Caller], Awaitable[web.Response]]) -> Handler:
    """Answers in time, and with 500 whenever another try could succeed."""

    async def attempt(request: web.Request) -> web.Response:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                caller = await caller_of(request)
                if 0 < (delay := request.app[INTAKE].delay(caller)) < RETRY_SECONDS:
                    await asyncio.sleep(delay + 0.001)
                return await store(request, caller)
        except TimeoutError:
            refusal = Refusal(500, "unavailable", "not stored in time; try again")
        except SkyloftError as error:
            refusal = Refusal.unavailable(error)
        except Refusal as raised:
            if raised.status not in _PASSING:
                raise
            refusal = Refusal(500, raised.error, raised.reason)
        refusal.status = 500
        return turn_away(request, refusal)

    async def handler(request: web.Request) -> web.Response:
        loop = asyncio.get_running_loop()
        again = loop.time() + RETRY_SECONDS
        if (response := await attempt(request)).status == 500:
            await asyncio.sleep(again - loop.time())
        return response

    return handler


def _parse(body: bytes) -> Any:
    """Not orjson: Python's clients write a bare NaN, and lora-gateway escapes nothing."""
    try:
        return json.loads(body.decode(errors="replace"), strict=False)
    except (ValueError, RecursionError) as error:
        raise Refusal(400, "bad_request", f"the body is not JSON: {error}") from None


def _clock(request: web.Request) -> datetime | None:
    with suppress(ValueError, OverflowError):
        return aware(parsedate_to_datetime(request.headers.get("Date", ""))).astimezone(UTC)
    return None


def _upload(record: Any, caller: Caller, clock: datetime | None) -> Upload:
    try:
        message = sondehub.telemetry(record)
        if "dev" in record:
            raise sondehub.BadRecord("dev is set, so the record was checked but not stored")
    except sondehub.BadRecord as error:
        upload = Upload(None)
        upload.refuse("bad_request", str(error))
        return upload
    created = datetime.fromisoformat(message["time_created"])
    # lora-gateway sends no Date, but what it claims to have heard in the future shows its clock.
    if not clock and "time_received" in record and created > datetime.now(UTC):
        clock = created
    # A date far from the sender's clock did not come from that clock, and does not share its error.
    if clock and abs(clock - created) < _HALF_A_DAY and not record.get("historical"):
        return Upload(message | {"time_uploaded": clock}, sender=caller.user, live=True)
    return Upload(message, sender=caller.user)


def _uploads(records: Any, caller: Caller, clock: datetime | None) -> list[Upload]:
    if not isinstance(records, list):
        raise Refusal(400, "bad_request", "the body must be a list of records")
    limits.check_count(records)
    return [_upload(record, caller, clock) for record in records]


def _errors(outcomes: list[Outcome]) -> web.Response:
    """SondeHub's own reply. Records are not quoted back, since one may hold an e-mail address."""
    refused = [(number, each) for number, each in enumerate(outcomes, 1) if not each.ok]
    errors = [
        {"error_message": f"record {number}: {outcome.reason}", "payload": {"record": number}}
        for number, outcome in refused[:_ERRORS_LISTED]
    ]
    message = f"stored {len(outcomes) - len(refused)} of {len(outcomes)} records"
    return reply({"message": message, "errors": errors, "warnings": []}, 202)


async def telemetry(request: web.Request, caller: Caller) -> web.Response:
    uploads = _uploads(_parse(await body_of(request)), caller, _clock(request))
    outcomes = await request.app[INTAKE].store(caller, uploads)
    if all(outcome.ok for outcome in outcomes):
        return web.Response(text=_STORED)
    if all(outcome.error == "forbidden" for outcome in outcomes):
        raise Refusal.of(outcomes[0])
    log_refused_of(caller, "/amateur/telemetry", outcomes)
    return _errors(outcomes)


async def listeners(request: web.Request, caller: Caller) -> web.Response:
    try:
        messages = sondehub.station(_parse(await body_of(request)))
    except sondehub.BadRecord as error:
        raise Refusal(400, "bad_request", str(error)) from None
    uploads = [Upload(message, sender=caller.user) for message in messages]
    for outcome in await request.app[INTAKE].store(caller, uploads):
        if not outcome.ok:
            raise Refusal.of(outcome)
    return web.Response(text=_STORED)


routes = [
    web.put("/amateur/telemetry", _patient(telemetry)),
    web.put("/amateur/listeners", _patient(listeners)),
]

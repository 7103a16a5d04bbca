"""What an admin does from the page. It is written under the admin's own login."""

from collections.abc import Callable
from typing import TypeVar

from aiohttp import web

from skyloft import times
from skyloft.archive.configurations import Configurations
from skyloft.archive.notes import Notes
from skyloft.archive.queries import EVER
from skyloft.couch import Couch, Database, Json
from skyloft.errors import SkyloftError, Unavailable
from skyloft.flights.archive import Archive
from skyloft.times import to_datetime
from skyloft.web.context import ACCESS, caller_of, reply
from skyloft.web.refusal import Refusal
from skyloft.web.tracker.feed import Feed
from skyloft.web.tracker.pages import fields_of
from skyloft.web.tracker.queries import payload_of

T = TypeVar("T")


def _name(archive: Archive, payload: str, flight: str, name: str) -> str:
    archive.name_flight(payload, flight, name)
    return "The flight is named."


def _fields(archive: Archive, payload: str, fields: str, since: str) -> str:
    start, _ = times.span(since, None)
    report = Configurations(archive.database).set(payload, fields, since=start)
    return (
        f"The fields are named, but {report.problem}."
        if report.problem
        else "The fields are named."
    )


def _hide(archive: Archive, payload: str, since: str, until: str) -> str:
    return f"Sentences hidden: {archive.hide(payload, *times.span(since, until)):,}."


def _unhide(archive: Archive, payload: str, since: str, until: str) -> str:
    return f"Sentences shown again: {archive.unhide(payload, *times.span(since, until)):,}."


#: Each action, and the fields of the request that it takes after the payload.
ACTIONS: dict[str, tuple[Callable[[Archive, str, str, str], str], str, str]] = {
    "name": (_name, "flight", "name"),
    "fields": (_fields, "fields", "since"),
    "hide": (_hide, "since", "until"),
    "unhide": (_unhide, "since", "until"),
}


def _notes(database: Database, payload: str) -> Json:
    def written(time: int) -> str | None:
        return to_datetime(time).isoformat() if abs(time) < EVER else None

    hidden = Notes.load(database).hidden(payload)
    configurations = Configurations(database).show(payload).configurations
    return {
        "hidden": [{"since": written(since), "until": written(until)} for since, until in hidden],
        "fields": configurations[-1].fields if configurations else "",
    }


async def _check_admin(request: web.Request) -> None:
    if not (await caller_of(request)).is_admin:
        raise Refusal(403, "forbidden", "only an admin may do that")


class Admin:
    def __init__(self, database: Database, feed: Feed) -> None:
        self._database, self._feed = database, feed

    async def notes(self, request: web.Request) -> web.Response:
        await _check_admin(request)
        return reply(await self._run(_notes, self._database, payload_of(request)))

    async def act(self, request: web.Request) -> web.Response:
        await _check_admin(request)
        action, *names = ACTIONS[request.match_info["action"]]
        values = await fields_of(request, "payload", *names)
        theirs = Database(Couch(request.app[ACCESS].own_urls(request)), self._database.name)

        def carry_out() -> str:
            with Archive(theirs) as archive:
                return action(archive, *values)

        return reply({"said": await self._run(carry_out)})

    async def _run(self, work: Callable[..., T], *args: object) -> T:
        try:
            return await self._feed.run(work, *args)
        except Unavailable:
            raise
        except SkyloftError as error:
            raise Refusal(400, "bad_request", str(error)) from None

"""A request, or one of its messages, that the gateway turns away."""

import logging
from collections.abc import Sequence

from aiohttp import web

from skyloft.archive.records import Outcome
from skyloft.errors import SkyloftError
from skyloft.text import printable
from skyloft.web import metrics

log = logging.getLogger(__name__)

_STATUS = {"bad_request": 400, "forbidden": 403, "too_large": 413}
_HEADERS = {
    401: {"WWW-Authenticate": 'Basic realm="skyloft", charset="UTF-8"'},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}
_LOGGED_OF_A_LIST = 10


class Refusal(Exception):
    def __init__(self, status: int, error: str, reason: str, detail: str = "") -> None:
        """`detail` is for the log alone."""
        super().__init__(reason)
        self.status = status
        self.error = error
        self.reason = reason
        self.detail = detail

    @classmethod
    def of(cls, outcome: Outcome) -> "Refusal":
        return cls(_STATUS[outcome.error or ""], outcome.error or "", outcome.reason or "")

    @classmethod
    def unavailable(cls, cause: SkyloftError) -> "Refusal":
        return cls(503, "unavailable", "the database is unavailable; try again", f" ({cause})")

    def response(self) -> web.Response:
        body = {"result": "refused", "error": self.error, "reason": self.reason}
        return web.json_response(body, status=self.status, headers=_HEADERS.get(self.status))


def log_refusal(who: object, what: str, refusal: Refusal) -> None:
    metrics.REFUSALS.labels(refusal.status).inc()
    line = f"refused {what} from {who}: {refusal.status} {refusal.reason}{refusal.detail}"
    log.warning("%s", printable(line[:1_000]))


def log_refused_of(who: object, path: str, outcomes: Sequence[Outcome]) -> None:
    """Log the first few of a list's refusals, and count the rest."""
    refused = [(number, each) for number, each in enumerate(outcomes, 1) if not each.ok]
    for number, outcome in refused[:_LOGGED_OF_A_LIST]:
        log_refusal(who, f"message {number} of {path}", Refusal.of(outcome))
    if rest := refused[_LOGGED_OF_A_LIST:]:
        log.warning("%s", printable(f"refused {len(rest)} more messages of {path} from {who}"))
        for _, outcome in rest:
            metrics.REFUSALS.labels(Refusal.of(outcome).status).inc()

"""A request that the gateway turns away."""

from aiohttp import web

from skyloft.archive.records import Outcome

_STATUS = {"bad_request": 400, "forbidden": 403, "too_large": 413}
_HEADERS = {
    401: {"WWW-Authenticate": 'Basic realm="skyloft", charset="UTF-8"'},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}


class Refusal(Exception):
    def __init__(self, status: int, error: str, reason: str) -> None:
        super().__init__(reason)
        self.status = status
        self.error = error
        self.reason = reason

    @classmethod
    def of(cls, outcome: Outcome) -> "Refusal":
        return cls(_STATUS[outcome.error or ""], outcome.error or "", outcome.reason or "")

    def response(self) -> web.Response:
        body = {"result": "refused", "error": self.error, "reason": self.reason}
        return web.json_response(body, status=self.status, headers=_HEADERS.get(self.status))

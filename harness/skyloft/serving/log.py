"""Keeping what strangers send from filling the log, or putting their passwords in it."""

import logging

from aiohttp.http import HttpProcessingError

from skyloft.serving.clients import Buckets

BURST_LINES = 200
LINES_A_SECOND = 2


class _Throttle(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._lines = Buckets(LINES_A_SECOND, BURST_LINES)
        self._left_out = 0

    def filter(self, record: logging.LogRecord) -> bool:
        # By logger, so that a flood of refusals does not hide a fault elsewhere.
        if not self._lines.take(record.name):
            self._left_out += 1
            return False
        if record.exc_info and isinstance(record.exc_info[1], HttpProcessingError):
            # aiohttp's own account of a malformed request quotes its headers.
            record.msg, record.args = "refused a request that is not HTTP", ()
            record.exc_info = None
        if self._left_out:
            record.msg = f"{record.getMessage()} (after {self._left_out} lines left out)"
            record.args, self._left_out = (), 0
        return True


def bound_log() -> None:
    """Call it once logging has been set up."""
    for handler in logging.getLogger().handlers:
        handler.addFilter(_Throttle())

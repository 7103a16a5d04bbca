"""How skyloft waits before it tries again."""

import logging
import threading
from collections.abc import Callable, Sized
from typing import TypeVar

import tenacity

from skyloft.errors import Conflict, CouchError, Unavailable

T = TypeVar("T", bound=Sized)
log = logging.getLogger(__name__)


def attempts(
    on: type[Exception] | tuple[type[Exception], ...], seconds: float = 30, longest: float = 0.5
) -> tenacity.Retrying:
    """Retry a block on these errors, with jittered back-off; after `seconds` the error is raised.

    for attempt in attempts(Conflict):
        with attempt:
            ...
    """
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(on),
        wait=tenacity.wait_random_exponential(multiplier=0.002, max=longest),
        stop=tenacity.stop_after_delay(seconds),
        reraise=True,
    )


def until_settled(step: Callable[[T], T], work: T) -> None:
    """Call `step` again on whatever it returns as having conflicted, until that is empty."""
    try:
        for attempt in attempts(Conflict):
            with attempt:
                if work and (work := step(work)):
                    raise Conflict(409, "conflict", "")
    except Conflict:
        raise Unavailable("other writers kept changing the same document; try again") from None


def forever(
    step: Callable[[], object], stop: threading.Event | None = None, pause: float = 0
) -> None:
    """Repeat `step` until `stop`, riding out servers that fail. A refused password ends it."""
    stop = stop or threading.Event()
    trouble = ""
    while not stop.wait(1 if trouble else pause):
        try:
            step()
        except (Unavailable, CouchError) as error:
            if str(error) != trouble:
                log.warning("%s; trying again", error)
            trouble = str(error)
        else:
            if trouble:
                log.info("working again")
            trouble = ""

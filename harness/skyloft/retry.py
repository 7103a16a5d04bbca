"""How skyloft waits before it tries again."""

import tenacity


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

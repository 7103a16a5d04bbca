"""Connecting to Redis."""

from collections.abc import Iterator
from contextlib import contextmanager

import redis

from skyloft.errors import LoginFailed, SkyloftError, Unavailable
from skyloft.settings import Settings


def connect(settings: Settings, patience: float = 10) -> redis.Redis:
    if not settings.redis_url:
        raise SkyloftError("no Redis to talk to: run `skyloft up` or set SKYLOFT_REDIS_URL")
    try:
        return redis.Redis.from_url(
            settings.redis_url,
            decode_responses=True,
            socket_timeout=patience,
            socket_connect_timeout=min(patience, 3),
        )
    except ValueError:
        raise SkyloftError("a Redis address looks like redis://:password@host:6379/0") from None


def _translate(error: redis.RedisError) -> SkyloftError:
    if isinstance(error, redis.AuthenticationError):
        return LoginFailed("Redis refused the password; check SKYLOFT_REDIS_URL")
    # Other errors can quote a command's arguments, and with them a token.
    cause = error if isinstance(error, redis.ConnectionError) else type(error).__name__
    return Unavailable(
        f"Redis failed ({cause}); start it (`skyloft up`) or check SKYLOFT_REDIS_URL"
    )


@contextmanager
def redis_errors() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        raise _translate(error) from None

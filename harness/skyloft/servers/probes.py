"""Whether a server answers."""

from skyloft.couch import Couch
from skyloft.errors import CouchError, Unavailable


def couchdb_answers(url: str) -> bool:
    try:
        Couch(url).request("GET", "/_up", timeout=5)
    except (Unavailable, CouchError):
        return False
    return True


def redis_answers(url: str) -> bool:
    import redis

    try:
        with redis.Redis.from_url(url, socket_timeout=5, retry=None) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False


def gateway_answers(url: str) -> bool:
    try:
        Couch(url).request("GET", "/health", timeout=5)
    except (Unavailable, CouchError):
        return False
    return True

"""An HTTP load generator that treats skyloft and its peer exactly alike."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import aiohttp
import orjson

from benchmarks.data import Sentence

#: A path below the base address, and a body.
Request = tuple[str, bytes]
ADD_LISTENER = "/_design/payload_telemetry/_update/add_listener"


def upload(sentence: Sentence, receiver: int = 0) -> Request:
    return f"{ADD_LISTENER}/{sentence.id}", orjson.dumps(sentence.upload(receiver))


@dataclass
class Result:
    stored: int = 0
    lost: int = 0
    seconds: float = 0

    @property
    def rate(self) -> float:
        return self.stored / self.seconds


def send(base: str, jobs: Iterable[Sequence[Request]], connections: int, tries: int = 5) -> Result:
    """Each connection takes the next job and sends its requests in turn, retrying a 409 at once."""
    return asyncio.run(_send(base, list(jobs), connections, tries))


async def _send(base: str, jobs: list[Sequence[Request]], connections: int, tries: int) -> Result:
    result, queue = Result(), iter(jobs)

    async def client(session: aiohttp.ClientSession) -> None:
        for path, body in (request for job in queue for request in job):
            for _ in range(tries):
                async with session.post(base + path, data=body) as reply:
                    text = await reply.read()
                if reply.status != 409:
                    break
            if reply.status not in {200, 201, 409, 500}:
                raise RuntimeError(f"{path} answered {reply.status}: {text!r}")
            result.lost += reply.status > 201
            result.stored += reply.status <= 201

    headers = {"Content-Type": "application/json"}
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), headers=headers
    ) as session:
        started = time.perf_counter()
        await asyncio.gather(*(client(session) for _ in range(connections)))
        result.seconds = time.perf_counter() - started
    return result

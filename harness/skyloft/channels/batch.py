"""The write path: gather, plan on the server, save step by step, and repeat on a conflict."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from skyloft.channels.gather import Gatherer
from skyloft.channels.records import Channel, ChannelError, refusal
from skyloft.couch import Database, Json
from skyloft.retry import until_settled

Operation = Literal["register", "notify", "acknowledge", "remove"]
BATCH = 500
# While CouchDB's JavaScript works on one batch, its storage works on another.
LANES = 3


@dataclass
class Job:
    """One operation's arguments, and what has come of it."""

    item: Json
    value: Any = None
    error: ChannelError | None = None
    done: bool = False
    #: The documents that it has deleted.
    deleted: list[Json] = field(default_factory=list)


def register(database: Database, items: Iterable[Json]) -> list[Channel | ChannelError]:
    """Each item has a `chid` and a `uaid`, and may have a `token` and be `leased`."""
    # Hex never starts with a dash, which a command line would take for an option.
    ready = (
        item | {"token": secrets.token_hex(24), "fresh": True}
        if item.get("token") is None
        else item | {"fresh": False}
        for item in items
    )
    return [job.error or Channel.of(job.value) for job in run(database, "register", ready)]


def notify(
    database: Database, notifications: Iterable[tuple[str, int | None]]
) -> list[Channel | ChannelError]:
    """The versions of one token are a single job, so a busy channel holds up no other."""
    versions: dict[str, list[str | None]] = defaultdict(list)
    places = []
    for token, version in notifications:
        places.append((token, len(versions[token])))
        versions[token].append(None if version is None else str(version))
    items = ({"token": token, "versions": some} for token, some in versions.items())
    jobs = dict(zip(versions, run(database, "notify", items), strict=True))
    return [jobs[token].error or _outcome(jobs[token].value[n]) for token, n in places]


def run(database: Database, operation: Operation, items: Iterable[Json]) -> list[Job]:
    """Carry out operations, in batches. Those on one channel take effect in their order."""
    left = jobs = list(map(Job, items))
    settle = partial(until_settled, partial(_round, database, operation))
    while left:
        wave = _first_for_each_channel(left)
        if len(wave) <= BATCH // LANES:
            settle(wave)
        else:
            size = min(BATCH, -(-len(wave) // LANES))
            with ThreadPoolExecutor(LANES) as pool:
                list(pool.map(settle, (wave[n : n + size] for n in range(0, len(wave), size))))
        left = [job for job in left if not job.done]
    return jobs


def _first_for_each_channel(jobs: list[Job]) -> list[Job]:
    seen: set[tuple[str, str]] = set()
    first = []
    for job in jobs:
        names = {(key, job.item[key]) for key in ("chid", "token") if key in job.item}
        if seen.isdisjoint(names):
            first.append(job)
        seen |= names
    return first


def _round(database: Database, operation: Operation, jobs: list[Job]) -> list[Job]:
    """Returns the jobs that have to be planned anew."""
    found = getattr(Gatherer(database), operation)([job.item for job in jobs])
    items = [job.item | {"docs": docs} for job, docs in zip(jobs, found, strict=True)]
    plans = database.call("channels", "plan", {"operation": operation, "items": items})["plans"]
    going = []
    for job, docs, plan in zip(jobs, found, plans, strict=True):
        if "error" in plan:
            job.error, job.done = refusal(plan["error"], plan["reason"]), True
        else:
            going.append((job, plan, {doc["_id"]: doc for doc in docs}))

    for step in range(max((len(plan["steps"]) for _, plan, _ in going), default=0)):
        writes = [
            (job, doc, before)
            for job, plan, before in going
            for docs in plan["steps"][step : step + 1]
            for doc in docs
        ]
        stopped = set()
        rows = _save(database, [doc for _, doc, _ in writes])
        for (job, doc, before), row in zip(writes, rows, strict=True):
            if "error" in row:
                stopped.add(id(job))
                if row["error"] != "conflict":
                    job.error, job.done = ChannelError(row["reason"]), True
            elif doc.get("_deleted"):
                job.deleted.append(before[doc["_id"]])
        going = [entry for entry in going if id(entry[0]) not in stopped]

    for job, plan, _ in going:
        job.value, job.done = plan.get("value"), not plan.get("again")
    return [job for job in jobs if not job.done]


def _save(database: Database, docs: list[Json]) -> list[Json]:
    """A write that was sent again after its reply was lost conflicts with itself: no error."""
    repeats = database.couch.repeats
    rows = database.save(docs)
    if database.couch.repeats == repeats:
        return rows
    stored = database.fetch(row["id"] for row in rows if row.get("error") == "conflict")
    return [
        {} if row.get("error") == "conflict" and _has_landed(doc, stored.get(doc["_id"])) else row
        for doc, row in zip(docs, rows, strict=True)
    ]


def _has_landed(write: Json, stored: Json | None) -> bool:
    """Whether the document is as `write` would leave it, or has gone on from there."""
    if write.get("_deleted"):
        return stored is None
    return (
        stored is not None
        and all(stored[name] == write[name] for name in ("chid", "uaid", "token"))
        and int(stored.get("version", 0)) >= int(write.get("version", 0))
    )


def _outcome(planned: Json) -> Channel | ChannelError:
    if "error" in planned:
        return refusal(planned["error"], planned["reason"])
    return Channel.of(planned)

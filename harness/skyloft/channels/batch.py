"""The write path: gather, plan on the server, save step by step, and repeat on a conflict."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from skyloft.channels.gather import Gatherer
from skyloft.channels.records import ChannelError, refusal
from skyloft.couch import Database, Json
from skyloft.retry import until_settled

Operation = Literal["register", "notify", "acknowledge", "remove"]
BATCH = 500


@dataclass
class Job:
    """One operation's arguments, and what has come of it."""

    item: Json
    value: Any = None
    error: ChannelError | None = None
    done: bool = False
    #: The documents that it has deleted.
    deleted: list[Json] = field(default_factory=list)


def run(database: Database, operation: Operation, items: Iterable[Json]) -> Iterator[Job]:
    """Carry out operations, in batches. Those on one channel take effect in their order."""
    key = "token" if operation == "notify" else "chid"
    jobs = map(Job, items)
    while batch := list(itertools.islice(jobs, BATCH)):
        left = batch
        while left:
            wave = list({job.item[key]: job for job in reversed(left)}.values())[::-1]
            until_settled(partial(_round, database, operation), wave)
            left = [job for job in left if not job.done]
        yield from batch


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
        rows = database.save([doc for _, doc, _ in writes])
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

"""Channels, against AeroGear's method: query the token view, then PUT"""

import itertools
import random
import secrets
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.bench import Bench, command, fill, seconds
from skyloft.channels.ids import id_of
from skyloft.channels.mirror.follower import Sync
from skyloft.channels.mirror.lookups import Lookups
from skyloft.channels.store import ChannelStore
from skyloft.couch import Database, Follower, Json
from skyloft.operations.deploying import deploy
from skyloft.settings import Settings

_versions = itertools.count(1)


def documents(tokens: list[str]) -> Iterator[Json]:
    for token in tokens:
        names = {"chid": secrets.token_hex(16), "uaid": token[:5], "token": token}
        yield {"_id": id_of("channel", token), "type": "channel", "version": "0", **names}


def rate(tokens: list[str], count: int, each: Callable[[str], object]) -> float:
    chosen = random.sample(tokens, count)
    return count / seconds(lambda: list(map(each, chosen)))


def aerogear(database: Database, pending: bool, token: str) -> None:
    [row] = database.page("channels/token", key=token)
    doc = row["value"]["doc"] | {"version": str(next(_versions))}
    database.put(doc)
    if pending:
        fields = {key: doc[key] for key in ("chid", "uaid", "token", "version")}
        database.put({"_id": secrets.token_hex(16), "type": "ack", **fields})


def writes(bench: Bench, store: ChannelStore, tokens: list[str]) -> None:
    size = f"{len(tokens):,} channels"
    raising = partial(rate, tokens, 60, partial(aerogear, store.database, False))
    notifying = partial(rate, tokens, 60, partial(aerogear, store.database, True))
    bulk = 1_000 if bench.scale == 1 else 3_000

    def notify_many() -> float:
        batch = [(token, next(_versions)) for token in random.sample(tokens, bulk)]
        return bulk / seconds(lambda: store.notify_many(batch))

    raise_version = partial(rate, tokens, 200, lambda t: store.raise_version(t, next(_versions)))
    bench.compare(f"`raise_version`, {size}", raise_version, raising, "2.5x")
    notify = partial(rate, tokens, 100, lambda t: store.notify(t, next(_versions)))
    bench.compare(f"`notify`, {size}; the peer writes an ack too", notify, notifying)
    bench.compare(
        f"`notify_many` of {bulk:,}; the peer writes an ack too", notify_many, notifying, "15x"
    )
    bench.compare(
        f"`notify_many` of {bulk:,}; the peer only raises the version", notify_many, raising
    )
    new = [(secrets.token_hex(16), "bulk") for _ in range(bulk)]
    bench.settle()
    bench.report(
        f"`register_many` of {bulk:,}",
        bulk / seconds(lambda: store.register_many(new)),
        "/s",
        "600",
    )


def mirror(bench: Bench, settings: Settings, store: ChannelStore, tokens: list[str]) -> None:
    sync, lookups, size = Sync(settings), Lookups(settings), f"{len(tokens):,} channels"

    def first_sync() -> float:
        sync.mirror.redis.flushall()
        return len(tokens) / seconds(sync.catch_up)

    def feed_alone() -> float:
        return len(tokens) / seconds(
            lambda: len([*Follower(store.database, include_docs=True).pages()])
        )

    bench.compare(f"First sync of {size}, against reading the feed", first_sync, feed_alone, "0.5x")
    sync.mirror.redis.flushall()
    bench.report(
        f"`sync --once` of {size}: memory", command(settings, "sync", "--once")[1], "MB", "flat"
    )
    store.database.page("channels/token", limit=1)
    by_view = partial(
        rate, tokens, 300, lambda token: store.database.page("channels/token", key=token)
    )
    bench.compare(
        f"Redis lookup, against the view; {size}",
        partial(rate, tokens, 3_000, lookups.version),
        by_view,
        "15x",
    )

    delays = []
    with bench.service(settings, "sync"):
        for token in random.sample(tokens, 201):
            started = time.perf_counter()
            version = store.raise_version(token, next(_versions)).version
            while lookups.version(token) != version:
                time.sleep(0.001)
            delays.append(1000 * (time.perf_counter() - started))
    percentiles = statistics.quantiles(delays[1:], n=100)  # The first waited for the sync to start.
    for name, delay in (("median", percentiles[49]), ("99th percentile", percentiles[98])):
        bench.report(f"From a write's start to Redis, {name}; {size}", delay, "ms", "under 50")


def run(bench: Bench) -> None:
    tokens = [secrets.token_urlsafe(105) for _ in range(3_000 * bench.scale)]
    with bench.databases() as settings, ChannelStore(settings) as store:
        fill(store.database, documents(tokens))
        deploy(settings)
        mirror(bench, settings, store, tokens)
        writes(bench, store, tokens)
        if bench.scale == 1:
            elapsed, _ = command(settings, "channel", "notify", tokens[0], str(next(_versions)))
            bench.report("`channel notify`", elapsed, "s")

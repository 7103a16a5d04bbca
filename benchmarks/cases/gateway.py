"""The gateway, against habitat with the same requests"""

import itertools
import statistics
from functools import partial

import orjson

from benchmarks import data, load
from benchmarks.bench import Bench


def together(url: str, sentences: int, listeners: int) -> float:
    """A sentence's uploads go out side by side. Like real clients, each is tried five times."""
    jobs = ([load.upload(s, n)] for s in data.flight(sentences) for n in range(listeners))
    return load.send(url, jobs, 32).rate


def burst(url: str, tries: int) -> load.Result:
    [sentence] = data.flight(1)
    return load.send(url, ([load.upload(sentence, n)] for n in range(40)), 40, tries)


def latency(url: str) -> float:
    return 1000 / load.send(url, ([load.upload(s)] for s in data.flight(100)), 1).rate


def messages(url: str, sentences: int) -> float:
    all = [s.message(0) for s in data.flight(sentences)]
    jobs = ([("/messages", orjson.dumps(all[n : n + 100]))] for n in range(0, sentences, 100))
    return 100 * load.send(url, jobs, 8).rate


def run(bench: Bench) -> None:
    with bench.up() as settings, bench.peer() as peer:
        base = str(settings.gateway_url)
        ours, theirs = f"{base}/habitat", bench.url(peer.name)
        # CouchDB starts a query server for each connection, and too many at once time out.
        for url, connections in itertools.product((ours, theirs), range(8, 41, 8)):
            load.send(url, ([load.upload(s)] for s in data.flight(60)), connections)
        for listeners, sentences, aim in ((1, 1_000, "4x"), (5, 200, "8x")):
            sentences *= bench.scale
            bench.compare(
                f"32 connections, {sentences:,} sentences x {listeners} listeners together",
                partial(together, ours, sentences, listeners),
                partial(together, theirs, sentences // bench.scale, listeners),
                aim,
            )
        count = 1_000 * bench.scale
        bench.compare(
            f"`POST /messages`, {count:,} in lists of 100",
            partial(messages, base, count),
            partial(together, theirs, 600, 1),
        )
        if bench.scale > 1:
            return
        for name, url in (("skyloft", ours), ("habitat", theirs)):
            lost = statistics.median(burst(url, 5).lost for _ in range(5))
            bench.report(f"40 listeners at once, five tries each: lost by {name}", lost, "of 40")
        bench.compare(
            "40 listeners at once, trying until stored: time to settle",
            lambda: 1000 * burst(ours, 1_000).seconds,
            lambda: 1000 * burst(theirs, 1_000).seconds,
            "20x",
            "ms",
        )
        direct = partial(latency, bench.url(settings.archive_db))
        bench.compare(
            "One client alone, against our own handler",
            partial(latency, ours),
            direct,
            "0.5x",
            "ms",
        )

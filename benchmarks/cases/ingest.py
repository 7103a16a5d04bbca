"""Bulk loading, against habitat's `add_listener` on 8 connections"""

from functools import partial

import orjson

from benchmarks import data, load
from benchmarks.bench import Bench, command, seconds
from skyloft.archive.records import Outcome
from skyloft.flights.archive import Archive
from skyloft.settings import Settings

#: Receivers a sentence: the sentences for skyloft and for habitat, and the aim.
SHAPES = {1: (3_000, 600, "8x"), 5: (1_500, 120, "30x"), 40: (500, 16, "80x")}


def through_python(settings: Settings, sentences: int, receivers: int) -> float:
    messages = [s.message(n) for s in data.flight(sentences) for n in range(receivers)]
    with Archive(settings) as archive:
        outcomes: list[Outcome] = []
        elapsed = seconds(lambda: outcomes.extend(archive.add_stream(messages)))
    return sum(outcome.ok for outcome in outcomes) / elapsed


def ingest(settings: Settings, sentences: int, receivers: int) -> tuple[float, float]:
    """Messages a second, start-up included, and peak memory."""
    file = settings.home / "messages.jsonl"
    with file.open("wb") as lines:
        for sentence in data.flight(sentences):
            lines.writelines(orjson.dumps(sentence.message(n)) + b"\n" for n in range(receivers))
    elapsed, memory = command(settings, "ingest", file)
    return sentences * receivers / elapsed, memory


def through_command(settings: Settings, sentences: int, receivers: int) -> float:
    return ingest(settings, sentences, receivers)[0]


def habitat(url: str, sentences: int, receivers: int) -> float:
    """One connection sends all of a sentence's uploads, so habitat meets no conflict."""
    jobs = ([load.upload(s, n) for n in range(receivers)] for s in data.flight(sentences))
    return load.send(url, jobs, 8).rate


def run(bench: Bench) -> None:
    with bench.up() as settings, bench.peer() as peer:
        habitat(bench.url(peer.name), 100, 1)
        for receivers, (sentences, for_peer, aim) in SHAPES.items():
            sentences *= bench.scale
            ways = {"`ingest`": through_command, "`Archive`": through_python}
            for name, way in list(ways.items())[: 2 if bench.scale == 1 else 1]:
                bench.compare(
                    f"{name}, {sentences:,} sentences x {receivers} receivers",
                    partial(way, settings, sentences, receivers),
                    partial(habitat, bench.url(peer.name), for_peer, receivers),
                    aim,
                )

"""The flight model: analysing a flight, and listing many"""

import random
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks import data
from benchmarks.bench import Bench, command, fill, seconds
from skyloft.couch import Json
from skyloft.flights.archive import Archive
from skyloft.flights.model import analyse
from skyloft.flights.prediction import predict
from skyloft.flights.records import Expectation
from skyloft.flights.simulation import simulate
from skyloft.operations.deploying import deploy
from skyloft.receivers.record import raw_sentence

FLIGHTS = 1_000


def analysing(count: int) -> float:
    """Seconds for a flight that is still falling, with one fix in a hundred wrong."""
    flown = simulate(random.randrange(10**6), interval=3_600 / count, wait=100)
    last = int(flown.altitude.argmax()) + count // 10
    span = slice(max(last - count, 0), last)
    time, columns = flown.time[span], (flown.latitude, flown.longitude, flown.altitude)
    latitude, longitude, altitude = (column[span] for column in columns)
    latitude[np.random.default_rng().random(len(time)) < 0.01] = 12.3

    def work() -> None:
        predict(analyse(time, latitude, longitude, altitude).courses[-1], Expectation())

    return min(seconds(work) for _ in range(3))


def documents(seed: int) -> Iterator[Json]:
    flown = simulate(seed, interval=400).shifted(-seed * 86_400_000)
    for time, text in flown.sentences(f"HAB{seed}"):
        sentence = data.Sentence(raw_sentence(text), time, {})
        yield {"_id": sentence.id, "type": "payload_telemetry", **sentence.upload(0)}


def run(bench: Bench) -> None:
    count, aim = 10_000 * bench.scale, "50 ms" if bench.scale == 1 else "1,000 ms"
    bench.report(f"Analysing and predicting, {count:,} points", 1000 * analysing(count), "ms", aim)
    if bench.scale > 1:
        return
    docs = [doc for seed in range(FLIGHTS) for doc in documents(seed)]
    with bench.databases() as settings, Archive(settings) as archive:
        fill(archive.database, docs)
        deploy(settings)
        bench.settle()
        listing = partial(command, settings, "flights", "--json")
        work = f"Listing {FLIGHTS:,} flights"
        bench.report(f"{work} for the first time, {len(docs):,} sentences", listing()[0], "s")
        bench.report(f"{work} again", listing()[0], "s", "1 s")
        archive.add(next(data.flight(1, "HAB7")).message(0))
        bench.report(f"{work} after a new sentence", listing()[0], "s", "1 s")

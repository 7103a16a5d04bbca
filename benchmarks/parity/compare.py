"""Running both parsers, and accounting for each difference."""

import base64
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from benchmarks.parity.pairs import Case
from benchmarks.peer import Habitat
from skyloft.couch import Database, Json

_BATCH = 200
# habitat's own bookkeeping, which holds the time of parsing.
_NOT_RESULTS = ("_raw", "_sentence", "_parsed")


@dataclass
class Tally:
    same: int = 0
    #: How many of those both parsers refused.
    refused: int = 0
    explained: int = 0
    bugs: Counter[str] = field(default_factory=Counter)
    unexplained: list[str] = field(default_factory=list)


def _results(data: Json | None) -> Json | None:
    return data and {key: value for key, value in data.items() if key not in _NOT_RESULTS}


def _ours(database: Database, pairs: Sequence[tuple[Json, str]]) -> list[Json | None]:
    receivers = {"M0XYZ": {"time_created": "2020-01-01T12:00:00Z"}}
    body = {
        "configurations": [configuration | {"version": "1"} for configuration, _ in pairs],
        "docs": [
            {"_id": configuration["_id"], "data": {"_raw": raw}, "receivers": receivers}
            for configuration, raw in pairs
        ],
    }
    docs = database.call("archive", "parse", body)["docs"]
    parsed = {doc["_id"]: doc["data"] for doc in docs if "fields" in doc["parsed"]}
    return [parsed.get(configuration["_id"]) for configuration, _ in pairs]


def _describe(case: Case, mine: Json | None, theirs: Json | None) -> str:
    configuration, raw = case.pair
    sentence = base64.b64decode(raw)
    return f"{sentence!r} {configuration['sentences']}\n  ours {mine}\n  habitat's {theirs}"


def compare(database: Database, habitat: Habitat, count: int) -> Tally:
    cases = [Case(number) for number in range(count)]
    pairs = [case.pair for case in cases]
    ours = [d for n in range(0, count, _BATCH) for d in _ours(database, pairs[n : n + _BATCH])]
    theirs = habitat.parse(database, pairs + [case.twin for case in cases])
    tally = Tally()
    for case, *found in zip(cases, ours, theirs[:count], theirs[count:], strict=True):
        mine, plain, twin = map(_results, found)
        if mine == plain:
            tally.same += 1
            tally.refused += mine is None
        elif case.bugs and mine == twin:
            tally.explained += 1
            tally.bugs.update(case.bugs)
        else:
            tally.unexplained.append(_describe(case, mine, twin))
    return tally

"""Properties of the merge, the hash and healing, all run inside CouchDB."""

import itertools
import random

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from skyloft.archive.store import Store
from tests.support import SENTENCE, doc_id, raw, received, sentence, telem

keys = st.sampled_from(["a", "b", "c", "constructor", "0", ""])
scalars = st.none() | st.booleans() | st.integers(-9, 9) | st.text(max_size=2) | st.just(0.1)
values = st.recursive(
    scalars, lambda inner: st.dictionaries(keys, inner) | st.lists(inner, max_size=2), max_leaves=6
)
objects = st.dictionaries(keys, values, max_size=4)
counter = itertools.count()


@pytest.fixture(scope="module")
def shared(shared_habitat):
    return Store(shared_habitat.database)


def fresh():
    return sentence(f"P,{next(counter)}")


def model(old, new):
    """The merge, as the documentation words it."""
    if not isinstance(new, dict):
        return old if new is None else new
    old = old if isinstance(old, dict) else {}
    merged = old | {key: model(old.get(key), value) for key, value in new.items()}
    return {key: value for key, value in merged.items() if value is not None}


@given(st.lists(objects, min_size=1, max_size=4))
def test_parsed_data_merges_as_documented(shared, updates):
    text = fresh()
    expected = {}
    for update in updates:
        message = telem(text, **update)
        assert shared.add(message).ok
        assert shared.add(message).result == "unchanged"
        expected = model(expected, message["data"])
    assert shared.get(doc_id(text))["data"] == expected


@given(
    st.dictionaries(st.text("ABC/ é", min_size=1).filter(str.strip), objects, min_size=1),
    st.randoms(),
)
def test_receptions_give_one_result_in_any_order(shared, heard, rng):
    times = {"time_created": 1600000000, "time_uploaded": 1600000001}
    outcomes = []
    for text in (fresh(), fresh()):
        messages = [received(text, c, metadata=m, **times) for c, m in heard.items()] * 2
        rng.shuffle(messages)
        cut = rng.randrange(len(messages))
        shared.add_many(messages[:cut])
        shared.add_many(messages[cut:])
        assert {outcome.result for outcome in shared.add_many(messages)} == {"unchanged"}
        receivers = shared.get(doc_id(text))["receivers"]
        outcomes.append({c: entry | {"time_server": ""} for c, entry in receivers.items()})
    assert outcomes[0] == outcomes[1]
    assert outcomes[0].keys() == heard.keys()


def test_the_hash_agrees_with_pythons_at_every_length(shared):
    """The validator refuses a document whose id is not the hash that it computes."""
    rng = random.Random(1)
    texts = [rng.randbytes(length) for length in [*range(1, 150), 1000, 12000]]
    assert {outcome.result for outcome in shared.add_many(map(received, texts))} == {"created"}


@given(st.text(min_size=1, max_size=40).filter(lambda text: text.strip().strip("\ufeff")))
@example("x" * 55)
@example("x" * 56)
def test_any_callsign_hashes_as_in_python(shared, callsign):
    message = {"type": "LISTENER_INFO", "callsign": callsign, "data": {"n": next(counter)}}
    assert shared.add(message).result == "created"


def version(second, extra):
    stamp = f"2020-01-01T00:00:0{second}Z"
    return extra | {"time_created": stamp, "time_server": stamp}


entries = st.builds(version, st.integers(0, 3), st.fixed_dictionaries({"f": st.integers(0, 3)}))
branches = st.fixed_dictionaries(
    {
        "receivers": st.dictionaries(st.sampled_from("ABCD"), entries, min_size=1),
        "data": st.fixed_dictionaries({"x": st.integers(0, 3)}, optional={"y": st.integers(0, 3)}),
        "revised": st.dictionaries(st.just("x"), st.sampled_from([1600000000, 1600000001])),
    }
)


def unite(archive, docs):
    [plan] = archive.database.call("archive", "heal", {"groups": [docs]})["groups"]
    removed = {doc["_rev"] for doc in plan["remove"]}
    [survivor] = plan["save"] or [doc for doc in docs if doc["_rev"] not in removed]
    return survivor


@given(st.lists(branches, min_size=2, max_size=4), st.randoms())
def test_healing_gives_one_result_in_any_order_and_grouping(shared, sides, rng):
    common = {"_id": doc_id(SENTENCE), "type": "payload_telemetry"}
    docs = [
        common
        | side
        | {"_rev": f"{rng.randint(1, 3)}-{n}", "data": side["data"] | {"_raw": raw(SENTENCE)}}
        for n, side in enumerate(sides)
    ]
    whole = unite(shared, docs) | {"_rev": "9-z"}
    rng.shuffle(docs)
    stepwise = docs[0]
    for doc in docs[1:]:
        stepwise = unite(shared, [stepwise, doc])
    assert stepwise | {"_rev": "9-z"} == whole
    assert whole["receivers"].keys() == {c for side in sides for c in side["receivers"]}
    [again] = shared.database.call("archive", "heal", {"groups": [[whole, *docs]]})["groups"]
    assert again["save"] == []

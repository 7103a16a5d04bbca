"""Seeded generators that damage good input."""

import json
import random

from tests.support import SENTENCE, doc_id, habitat_upload, info, position, raw, received, telem

TIME = {"time_created": "2020-01-01T00:00:00Z"}
DOC = {
    "_id": doc_id(SENTENCE),
    "_rev": "1-a",
    "type": "payload_telemetry",
    "data": {"_raw": raw(SENTENCE)},
    "receivers": {"A": TIME},
}
LISTENER = {
    "_id": "abc",
    "type": "listener_telemetry",
    "data": position()["data"] | {"callsign": "A"},
    **TIME,
}
CHANNEL = {"chid": "c", "uaid": "u", "token": "t", "version": "5"}
CHANNEL_DOCS = [
    {"_id": f"{t}:t", "_rev": "1-a", "type": t, **CHANNEL} for t in ("channel", "ack", "claim")
]
MESSAGES = [
    received(metadata={"rig": {"f": 1}}, **TIME),
    telem(latitude=1.5, longitude=2, a={"b": [1]}),
    position(),
    info(radio="A"),
]
UPLOADS = [{"body": m, "sender": {"name": "A", "roles": ["parser"]}} for m in MESSAGES]

HANDLERS = {
    "archive/received_telem": MESSAGES[0],
    "archive/telem": MESSAGES[1],
    "archive/listener_telem": MESSAGES[2],
    "archive/listener_info": MESSAGES[3],
    "archive/merge": {"groups": [{"id": DOC["_id"], "stored": [DOC], "uploads": UPLOADS}]},
    "archive/heal": {
        "groups": [[DOC, DOC | {"_rev": "1-b", "revised": {}}], [LISTENER | {"_rev": "1-a"}] * 2]
    },
    "archive/read": {"docs": [DOC, LISTENER]},
    "archive/parse": {"configurations": [], "docs": [DOC]},
    "archive/purge": {"notes": [{"kind": "purge", "payload": "T", "time": 1}], "docs": [DOC]},
    "payload_telemetry/add_listener": habitat_upload(),
    **{
        f"channels/{name}": CHANNEL
        for name in ("register", "notify", "pending", "version", "ack", "remove")
    },
    "channels/plan": {"operation": "register", "items": [CHANNEL | {"docs": CHANNEL_DOCS}]},
    "channels/heal": {
        "groups": [
            CHANNEL_DOCS[:1] * 2,
            [CHANNEL_DOCS[0], {"_id": "x", "_rev": "2-a", "_deleted": True}],
        ]
    },
}

WORDS = [
    "",
    " ",
    "__proto__",
    "constructor",
    "toString",
    "length",
    "_id",
    "_rev",
    "_deleted",
    "_raw",
    "type",
    "data",
]
WORDS += [
    "\0",
    "\ud800",
    "\U0001f388",
    "%ff%",
    "../x",
    "_design/x",
    "<b>",
    "x" * 300,
    "notify",
    "remove",
    "acknowledge",
]
WORDS += [
    "listener_info",
    "LISTENER_INFO",
    "TELEM",
    "AAAA",
    "0000-00-00T00:00:00Z",
    "9999-12-31T23:59:60-23:59",
]
NUMBERS = [0, -1, 0.1, 91, 1e-320, 1e308, 2**53, 2**64, -(10**30), 253402300800, float("nan")]


def junk(rng: random.Random, depth=0):
    kind = rng.randrange(7 if depth < 2 else 4)
    if kind < 4:
        return rng.choice([WORDS, WORDS, NUMBERS, [None, True, False]][kind])
    if kind == 4:
        return [junk(rng, depth + 1) for _ in range(rng.randrange(3))]
    if kind == 5:
        return {rng.choice(WORDS): junk(rng, depth + 1) for _ in range(rng.randrange(3))}
    return json.loads("[" * (levels := rng.choice([14, 15, 200])) + "]" * levels)


def mutate(rng, value):
    """A copy with one part replaced, dropped or added."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.06:
        return junk(rng)
    copy = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    chance = rng.random()
    if chance < 0.08:
        del copy[key]
    elif chance < 0.18 and isinstance(value, dict):
        copy[rng.choice(WORDS)] = junk(rng)
    else:
        copy[key] = mutate(rng, value[key])
    return copy


def garble(rng, data: bytes):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        patch = rng.choice(
            [
                rng.randbytes(rng.randrange(4)),
                bytes([rng.choice(b'$*,.-:"{[\n\r09&=%')]) * rng.choice([1, 1, 2, 400]),
            ]
        )
        data = data[:at] + patch + data[at + rng.choice([0, 1, 1, 9, 9999]) :]
    return data


def body(rng, good):
    """JSON that is wrong in its content or, less often, in its syntax."""
    for _ in range(rng.randint(1, 2)):
        good = mutate(rng, good)
    text = json.dumps(good).encode()
    return garble(rng, text) if rng.random() < 0.15 else text

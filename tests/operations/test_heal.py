"""Healing, on conflicts made as replication makes them."""

import json

import pytest

from skyloft.operations.heal import archive_healer, healers
from tests.support import (
    SENTENCE,
    account,
    background,
    doc_id,
    eventually,
    info,
    received,
    run,
    telem,
)
from tests.web.running import gateway

ID = doc_id(SENTENCE)
TIME = {"time_created": "2020-01-01T00:00:00Z"}


def branch(database, parent, hash, length=1, **changes):
    """Write a rival line of `length` revisions on top of `parent`."""
    number, parent_hash = parent["_rev"].split("-")
    history = {"start": int(number) + length, "ids": [hash * 32] * length + [parent_hash]}
    doc = parent | changes | {"_rev": f"{history['start']}-{hash * 32}", "_revisions": history}
    assert database.save([doc], new_edits=False) == []


def heal(settings):
    return sum(healer.catch_up() for healer in healers(settings))


def live(database, id):
    return [doc for doc in database.leaves([id])[0] if not doc.get("_deleted")]


@pytest.fixture
def split(archive):
    """A sentence with three sides: one corrected by a parser, and two with a receiver each."""
    archive.add(telem(altitude=900))
    base = archive.get(ID)
    archive.add(telem(callsign=None, altitude=100))
    for hash, callsign in (("a", "A"), ("b", "B")):
        branch(archive.database, base, hash, 2, receivers=base["receivers"] | {callsign: TIME})


def test_receivers_and_data_are_united_and_then_nothing_is_written(settings, archive, split):
    _, healer = account(settings, "healer")
    assert json.loads(run(healer, "heal", "--json").stdout) == {settings.archive_db: 1}
    [doc] = live(archive.database, ID)
    assert (doc["receivers"].keys(), doc["data"]["altitude"]) == ({"M0XYZ", "A", "B"}, 100)
    assert archive.database.page("archive/conflicts") == []
    assert (heal(settings), live(archive.database, ID)) == (0, [doc])


def test_a_gateway_alone_saves_the_union_and_removes_nothing(settings, archive, split):
    with gateway(settings):
        eventually(lambda: len(archive.get(ID)["receivers"]) == 3)
    assert len(live(archive.database, ID)) == 3
    assert archive_healer(settings, remove=False).catch_up() == 0
    assert "healer role" in run(account(settings, "gateway")[1], "heal").stderr


def test_follow_mends_conflicts_as_they_arise(settings, archive):
    archive.add(received())
    base = archive.get(ID)
    with background(settings, "heal", "--follow"):
        for count, hash in enumerate("abc", 2):
            branch(archive.database, base, hash, receivers=base["receivers"] | {hash: TIME})
            eventually(
                lambda n=count: [len(d["receivers"]) for d in live(archive.database, ID)] == [n]
            )


def test_a_union_may_exceed_the_limits(settings, archive):
    archive.add(received())
    base = archive.get(ID)
    for hash in "ab":
        crowd = {f"{hash}{n}": TIME for n in range(1200)}
        branch(archive.database, base, hash, receivers=base["receivers"] | crowd)
    assert heal(account(settings, "healer")[1]) == 1
    assert len(archive.get(ID)["receivers"]) == 2401


def test_two_sites_information_under_one_number_is_both_kept(settings, archive, db):
    first = archive.get(archive.add(info(radio="A")).id)
    rival = first | {"_rev": "1-" + "0" * 32, "data": first["data"] | {"radio": "B"}}
    archive.database.save([rival], new_edits=False)
    assert heal(settings) == 1
    assert [doc["data"]["radio"] for doc in db.docs()] == ["A", "B"]
    assert archive.add(info(radio="C")).id.endswith(":000000002")


def test_the_highest_version_wins_and_a_pending_one_is_kept(settings, store):
    store.notify(store.register("c", "u", "t").token, 1)
    channel, ack = store.database.get("channel:t"), store.database.get("ack:t")
    store.acknowledge("u", "c", 1)
    for doc in (channel, ack):
        branch(store.database, doc, "a", 3, version="9")
        branch(store.database, doc, "b", version="9007199254740993")
    assert heal(settings) == 2
    assert [found.version for found in (store.get("c"), *store.pending("u"))] == [2**53 + 1] * 2
    assert (heal(settings), len(live(store.database, "channel:t"))) == (0, 1)


def test_a_removed_token_does_not_come_back_unless_it_is_registered_anew(settings, store):
    store.register("c", "u", "t")
    channel = store.database.get("channel:t")
    store.remove("u", ["c"])
    branch(store.database, channel, "a", 5, version="7")
    store.database.put(
        {key: channel[key] for key in ("chid", "uaid", "token")}
        | {"_id": "ack:t", "type": "ack", "version": "7"}
    )
    assert store.get_by_token("t").version == 7
    heal(settings)
    assert (store.get_by_token("t"), store.pending("u")) == (None, [])
    store.register("c", "u", "t")
    assert (heal(settings), store.get_by_token("t").version) == (0, 0)

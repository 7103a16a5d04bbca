"""The Redis mirror: its keys, and each fault that it has to ride out."""

import json
import secrets
from dataclasses import replace

import pytest

from skyloft import ChannelStore, Lookups
from skyloft.channels.mirror.follower import Sync
from skyloft.channels.mirror.verify import differences
from skyloft.operations.deploying import deploy
from skyloft.operations.stack import Stack
from tests.proxy import Proxy
from tests.support import account, at_once, background, eventually, run, unique


@pytest.fixture
def sync(settings):
    return Sync(settings)


def mirrored(sync):
    redis = sync.mirror.redis
    read = {"string": redis.get, "hash": redis.hgetall, "set": redis.smembers}
    return {key: read[redis.type(key)](key) for key in sync.mirror.owned_keys()}


@pytest.mark.parametrize("aerogear", [True, False], ids=["random id", "our id"])
def test_a_channel_from_birth_to_removal(settings, store, sync, aerogear):
    chid, uaid, token = unique("c"), unique("u"), unique("_" + "t" * 130)
    fields = {"chid": chid, "uaid": uaid, "token": token}
    if aerogear:
        store.database.put(
            {"_id": secrets.token_hex(16), "type": "channel", "version": "0", **fields}
        )
    assert store.register(chid, uaid, None if aerogear else token).token == token
    assert store.raise_version(token, 1).version == 1
    store.notify(token, 2**63 - 1)

    def view(name, key):
        [row] = store.database.page(f"channels/{name}", key=key)
        return row["value"], store.database.get(row["id"])

    for name, key in (("channel", chid), ("uaid", uaid)):
        value, doc = view(name, key)
        assert value == {"doc": doc, "rev": doc["_rev"]}
    for name, key in (("token", token), ("unacks", uaid)):
        value, doc = view(name, key)
        assert value == {"doc": doc}

    sync.catch_up()
    assert mirrored(sync) == {
        token: "9223372036854775807",
        f"token:lookup:{token}": chid,
        f"chid:lookup:{chid}": {"token": token, "uaid": uaid},
        f"uaid:lookup:{uaid}": {chid},
        f"ack:{chid}": "9223372036854775807",
        f"acks:{uaid}": {chid},
    }
    lookups = Lookups(settings)
    assert lookups.channel(chid) == store.get_by_token(token)
    assert (lookups.chid(token), lookups.chids(uaid)) == (chid, {chid})
    assert (lookups.pending(uaid), lookups.version(f"ack:{chid}")) == ({chid: 2**63 - 1}, None)

    assert store.acknowledge(uaid, chid, 2**63 - 1)
    sync.catch_up()
    assert (len(mirrored(sync)), lookups.pending(uaid)) == (4, {})
    assert store.remove(uaid, [chid]) == 1
    sync.catch_up()
    assert (mirrored(sync), lookups.version(token), lookups.channel(chid)) == ({}, None, None)


def test_aerogears_several_acks_become_one(settings, store, sync):
    fields = {"chid": unique("c"), "uaid": unique("u"), "token": unique("t")}
    store.database.put({"_id": "x", "type": "channel", "version": "10", **fields})
    store.database.save(
        [{"_id": f"a{v}", "type": "ack", "version": v, **fields} for v in ("10", "9")]
    )
    sync.catch_up()
    assert Lookups(settings).pending(fields["uaid"]) == {fields["chid"]: 10}
    assert [ack.version for ack in store.pending(fields["uaid"])] == [10]
    store.notify(fields["token"], 11)
    sync.catch_up()
    assert len(store.database.page("channels/unacks")) == 1
    assert (Lookups(settings).pending(fields["uaid"]), differences(sync)) == (
        {fields["chid"]: 11},
        [],
    )


def test_a_plain_delete_and_a_replayed_feed(store, sync):
    uaid = unique("u")
    gone, kept = store.register_many([(unique("c"), uaid), (unique("c"), uaid)])
    sync.catch_up()
    store.database.delete(store.database.get(f"channel:{gone.token}"))
    assert (sync.lag(), sync.catch_up(), sync.lag()) == (1, 1, 0)
    before = mirrored(sync)
    assert (len(before), before[f"uaid:lookup:{uaid}"]) == (4, {kept.chid})
    checkpoint = sync.mirror.checkpoint()
    sync.mirror.apply([], checkpoint, checkpoint._replace(since="0"))
    assert (sync.catch_up() > 2, mirrored(sync)) == (True, before)


def test_a_page_from_an_old_checkpoint_is_not_applied(store, sync):
    sync.catch_up()
    old = sync.mirror.checkpoint()
    store.register(unique("c"), "u")
    sync.catch_up()
    key = unique("late")
    assert not sync.mirror.apply([("id", [("string", key, ["1"])])], old, old)
    assert not sync.mirror.redis.exists(key)


def test_several_copies_at_once(settings, store, sync):
    store.register_many((unique("c"), unique("u")) for _ in range(60))
    at_once(lambda _: Sync(settings).catch_up(), range(4))
    assert (len(mirrored(sync)), differences(sync)) == (240, [])


def test_a_recreated_database(settings, store, sync):
    store.register_many((unique("c"), unique("u")) for _ in range(3))
    sync.catch_up()
    store.database.request("DELETE")
    deploy(settings, checked=False)
    new = store.register(unique("c"), unique("u"))
    sync.catch_up()
    assert (len(mirrored(sync)), mirrored(sync)[new.token]) == (4, "0")


def test_other_programs_keys_are_never_touched(settings, store, sync):
    redis, token, uaid = sync.mirror.redis, unique("session"), unique("u")
    redis.mset({token: "theirs", f"uaid:lookup:{uaid}": "theirs"})
    store.notify(store.register(unique("c"), uaid, token).token, 1)
    repaired = run(settings, "sync", "--repair")
    assert (repaired.returncode, repaired.stdout.count("written by something else")) == (1, 2)
    assert token not in repaired.stdout + repaired.stderr
    store.remove_uaid(uaid)
    sync.catch_up()
    assert [redis.getdel(key) for key in (token, f"uaid:lookup:{uaid}")] == ["theirs"] * 2


def test_verify_lists_differences_and_repair_mends_them(settings, store, sync):
    channel = store.register(unique("c"), unique("u"))
    assert run(settings, "sync", "--once", "--verify").returncode == 0
    good, redis, stray = mirrored(sync), sync.mirror.redis, unique("ack:")
    redis.set(channel.token, "9")
    redis.delete(f"chid:lookup:{channel.chid}")
    redis.sadd(f"uaid:lookup:{channel.uaid}", "extra")
    checkpoint = sync.mirror.checkpoint()
    sync.mirror.apply([("purged", [("string", stray, ["1"])])], checkpoint, checkpoint)
    found = run(settings, "sync", "--verify", "--json")
    assert (found.returncode, len(json.loads(found.stdout))) == (1, 4)
    assert run(settings, "sync", "--repair").returncode == 0
    assert mirrored(sync) == good


def test_a_silent_connection(settings, store):
    _, theirs = account(settings, "push")
    lookups = Lookups(settings)
    with (
        Proxy(theirs.couchdb_urls[0]) as proxy,
        background(replace(theirs, couchdb_urls=(proxy.url,)), "sync"),
    ):
        token = store.register(unique("c"), unique("u")).token
        eventually(lambda: lookups.version(token) == 0)
        proxy.silence()
        store.notify(token, 1)
        assert eventually(lambda: lookups.version(token), 40) == 1


def test_a_flush_and_a_restart_of_either_server(own_servers):
    store, lookups, stack = ChannelStore(own_servers), Lookups(own_servers), Stack(own_servers)
    token = store.register("c", "u").token
    with background(own_servers, "sync") as process:
        eventually(lambda: lookups.version(token) == 0)
        Sync(own_servers).mirror.redis.flushall()
        eventually(lambda: lookups.version(token) == 0)
        for version, server in enumerate(["redis", "couchdb"], 1):
            stack.stop_server(server, kill=True)
            stack.start_servers()
            store.notify(token, version)
            eventually(lambda v=version: lookups.pending("u") == {"c": v})
        assert (process.poll(), token in process.output()) == (None, False)

"""`ChannelStore`: each rule, on real CouchDB."""

import json
import threading
from contextlib import suppress
from dataclasses import replace

import pytest

from skyloft import Channel, ChannelStore, SkyloftError
from skyloft.channels.records import (
    ChannelConflict,
    ChannelError,
    NotOwner,
    StaleVersion,
    UnknownChannel,
    UnknownToken,
)
from skyloft.operations.heal import Healer
from tests.proxy import Proxy
from tests.support import at_once, run, unique

MAX = 2**63 - 1


def pending(store, uaid="u"):
    return [(ack.chid, ack.version) for ack in store.pending(uaid)]


def documents(store):
    return [row["id"] for row in store.database.rows("_all_docs") if row["id"][0] != "_"]


def test_a_channel_starts_at_0_with_a_random_token(store):
    first, second = store.register_many([("a", "u"), ("b", "u")])
    assert (first.version, len(first.token), first.token != second.token) == (0, 48, True)
    assert store.get("a") == store.get_by_token(first.token) == first
    assert store.channels("u") == [first, second]
    assert (store.get("z"), store.get_by_token("z"), store.channels("U")) == (None, None, [])
    assert first.token not in repr(first)


def test_the_documents_have_exactly_the_agreed_fields(store):
    store.notify(store.register("c", "u", "_t").token, 334)
    for type in ("channel", "ack"):
        doc = store.database.get(f"{type}:_t")
        fields = {"type": type, "chid": "c", "uaid": "u", "token": "_t", "version": "334"}
        assert doc == {"_id": f"{type}:_t", "_rev": doc["_rev"], **fields}


def test_registering_again_gives_the_same_token(store):
    first = store.notify(store.register("c", "u").token, 3)
    assert store.register("c", "u") == store.register("c", "u", "other") == first


def test_anothers_chid_or_token_is_a_conflict(store):
    store.register("c", "u", "t")
    for chid, token in (("c", None), ("d", "t")):
        with pytest.raises(ChannelConflict):
            store.register(chid, "v", token)
    assert store.register("d", "w").uaid == "w"


@pytest.mark.parametrize("same", ["chid", "token"])
def test_of_racing_registrations_exactly_one_wins(store, same):
    def register(n):
        return store.register(*(("c", f"u{n}") if same == "chid" else (f"c{n}", "u", "t")))

    results = at_once(register, range(12))
    assert sorted(type(r).__name__ for r in results) == ["Channel"] + ["ChannelConflict"] * 11
    assert len(documents(store)) == 2


def test_a_device_racing_itself_gets_one_token(store):
    assert len(set(at_once(lambda _: store.register("c", "u"), range(8)))) == 1


def test_versions_only_rise_and_are_exact(store):
    token = store.register("c", "u").token
    for version in (9, 10, 2**53, 2**53 + 1, MAX - 1, MAX):
        assert store.notify(token, version).version == version
        with pytest.raises(StaleVersion):
            store.notify(token, version)
    assert (store.get("c").version, pending(store)) == (MAX, [("c", MAX)])


@pytest.mark.parametrize("method", ["notify", "raise_version"])
def test_the_refusals_are_distinct_and_quote_no_token(store, method):
    store.register("c", "u", "secret")
    cases = [("secret", 0, StaleVersion), ("unknown", 1, UnknownToken)]
    for token, version, kind in cases + [("secret", v, ChannelError) for v in (-1, MAX + 1, 1.5)]:
        with pytest.raises(ChannelError) as raised:
            getattr(store, method)(token, version)
        assert (type(raised.value), token in str(raised.value)) == (kind, False)
    assert pending(store) == []


@pytest.mark.parametrize("token", ["ack:c", "a b", "", "é", "t\n", "x" * 257])
def test_a_token_cannot_look_like_another_redis_key(store, token):
    with pytest.raises(ChannelError, match=r"^token must"):
        store.register("c", "u", token)
    assert documents(store) == []


def test_of_racing_notifications_the_highest_wins(store):
    token = store.register("c", "u").token
    results = at_once(lambda version: store.notify(token, version), range(1, 16))
    assert {type(result) for result in results} <= {Channel, StaleVersion}
    assert (store.get("c").version, pending(store)) == (15, [("c", 15)])


def test_many_notifications_are_answered_one_by_one(store):
    store.register_many([("a", "u", "ta"), ("b", "u", "tb")])
    results = store.notify_many([("ta", 2), ("no", 1), ("ta", 1), ("tb", 1), ("ta", 3)])
    assert [type(r) for r in results] == [Channel, UnknownToken, StaleVersion, Channel, Channel]
    assert pending(store) == [("a", 3), ("b", 1)]


def test_acknowledging_5_does_not_clear_6(store):
    token = store.register("c", "u").token
    store.notify_many([(token, 5), (token, 6)])
    assert (store.acknowledge("u", "c", 5), pending(store)) == (False, [("c", 6)])
    assert (store.acknowledge("u", "c", 6), pending(store)) == (True, [])
    assert store.acknowledge("u", "c", 6) is False
    with pytest.raises(UnknownChannel):
        store.acknowledge("u", "nothing", 1)


def test_a_device_cannot_touch_anothers_channel(store):
    store.notify(store.register("c", "u").token, 1)
    with pytest.raises(NotOwner):
        store.acknowledge("v", "c", 1)
    with pytest.raises(NotOwner):
        store.remove("v", ["c"])
    assert (store.remove_uaid("v"), pending(store)) == (0, [("c", 1)])


def test_a_crash_between_the_two_writes_loses_no_notification(settings, store):
    token = store.register("c", "u").token
    with Proxy(settings.couchdb_urls[0]) as proxy:
        proxy.cut_when = lambda data: b'{"docs":[{"_id":"channel:' in data
        with pytest.raises(SkyloftError):
            ChannelStore(replace(settings, couchdb_urls=(proxy.url,))).notify(token, 7)
    assert (store.get("c").version, pending(store)) == (0, [("c", 7)])
    assert store.notify(token, 7).version == 7


def test_a_registration_that_crashed_is_finished_by_its_retry(settings, store):
    with Proxy(settings.couchdb_urls[0]) as proxy:
        proxy.cut_when = lambda data: b'{"docs":[{"_id":"channel:' in data
        with pytest.raises(SkyloftError):
            ChannelStore(replace(settings, couchdb_urls=(proxy.url,))).register("c", "u", "t")
    assert store.register("c", "u").token == "t"


def test_an_abandoned_registration_frees_its_chid(store):
    store.database.put(
        {"_id": "chid:c", "type": "claim", "chid": "c", "uaid": "u", "token": "t", "time": 0}
    )
    assert store.register("c", "v").uaid == "v"


def test_removal_leaves_nothing_behind(store):
    channels = store.register_many([("a", "u"), ("b", "u"), ("c", "u")])
    store.notify_many((channel.token, 1) for channel in channels)
    assert (store.remove("u", ["a", "nothing"]), pending(store)) == (1, [("b", 1), ("c", 1)])
    assert (store.remove_uaid("u"), documents(store)) == (2, [])
    assert store.register("a", "v", channels[0].token).version == 0


def test_removal_racing_with_notifications_leaves_no_ack(store):
    for attempt in range(3):
        token = store.register("c", "u").token
        at_once(lambda n, t=token: store.notify(t, n) if n else store.remove_uaid("u"), range(6))
        assert documents(store) == [], attempt


def test_a_plain_delete_frees_the_chid(store):
    store.database.delete(store.database.get(f"channel:{store.register('c', 'u').token}"))
    assert store.register("c", "v").uaid == "v"


@pytest.fixture
def channel(shared_settings):
    """A new channel in a database that other tests use too, and its store."""
    with ChannelStore(shared_settings) as store:
        yield store.register(unique("c"), unique("u")), store


@pytest.mark.parametrize(
    ("request_with", "operation", "expected"),
    [
        (b'{"docs":[{"_id":"ack:', lambda store, c: store.notify(c.token, 7).version, 7),
        (b'{"docs":[{"_id":"channel:', lambda store, c: store.notify(c.token, 7).version, 7),
        (b'{"docs":[{"_id":"channel:', lambda store, c: store.notify(c.token).version, 2),
        (b'{"version":"7"}', lambda store, c: store.raise_version(c.token, 7).version, 7),
        (b'"_deleted":true', lambda store, c: store.acknowledge(c.uaid, c.chid, 1), True),
        (b'{"docs":[{"_id":"channel:', lambda store, c: store.remove_uaid(c.uaid), 1),
    ],
)
def test_a_write_whose_reply_is_lost_still_succeeds(
    shared_settings, channel, request_with, operation, expected
):
    channel, store = channel
    store.notify(channel.token, 1)
    with LosingProxy(shared_settings.couchdb_urls[0], request_with) as proxy:
        far = ChannelStore(replace(shared_settings, couchdb_urls=(proxy.url,)))
        assert (operation(far, channel), proxy.lost) == (expected, True)


class LosingProxy(Proxy):
    """Passes on the first request that holds `marker`, and cuts the connection at its reply."""

    def __init__(self, url, marker):
        self.marker, self.lost, self._doomed = marker, False, None
        super().__init__(url)

    def _relay(self, source, sink, from_client):
        with suppress(OSError):
            while (data := source.recv(65536)) and source is not self._doomed:
                if from_client and self.marker in data and not self.lost:
                    self.lost, self._doomed = True, sink
                sink.sendall(data)
        self._close(source, sink)


def test_notify_chooses_the_next_version(channel):
    channel, store = channel
    raced = at_once(lambda _: store.notify(channel.token).version, range(6))
    assert sorted(raced) == [1, 2, 3, 4, 5, 6]
    given = [99, None, 1099, None, MAX - 1, None, None]
    *raised, last = store.notify_many((channel.token, version) for version in given)
    assert [each.version for each in raised] == [99, 100, 1099, 1100, MAX - 1, MAX]
    assert (type(last), pending(store, channel.uaid)) == (StaleVersion, [(channel.chid, MAX)])


def test_waiting_for_a_notification(channel):
    channel, store = channel
    other = store.register(unique("c"), unique("u"))
    assert store.wait(channel.uaid, 0.05) == []
    threading.Timer(0.05, store.notify, [other.token]).start()
    threading.Timer(0.3, store.notify, [channel.token, 4]).start()
    assert store.wait(channel.uaid, 30) == store.wait(channel.uaid) == [replace(channel, version=4)]


def test_the_command_prints_versions_as_strings(shared_settings, channel):
    printed = run(shared_settings, "channel", "notify", channel[0].token, MAX, "--json").stdout
    assert json.loads(printed)["version"] == str(MAX)


def test_healing_keeps_the_latest_sighting_of_a_device(shared_settings):
    database, uaid = ChannelStore(shared_settings).database, unique("u")
    device = {"_id": f"device:{uaid}", "type": "device", "uaid": uaid}
    rivals = [device | {"_rev": f"1-{hash * 32}", "seen": n} for hash, n in (("a", 9), ("b", 5))]
    database.save(rivals, new_edits=False)
    assert Healer(database, "channels").mend([device["_id"]]) == 1
    assert database.get(device["_id"])["seen"] == 9

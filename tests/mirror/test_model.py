"""Random operations against a simple model, with the sync killed at random points."""

import itertools
from contextlib import suppress

from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from skyloft import ChannelStore, Lookups
from skyloft.channels.mirror import follower
from skyloft.channels.mirror.verify import differences
from skyloft.channels.records import ChannelError
from tests.support import unique

chids, uaids, tokens = map(st.sampled_from, ("abc", "uv", "wxyz"))
versions = st.sampled_from([1, 2, 9, 10, 2**53 + 1, 2**63 - 1])


class Killed(BaseException):
    pass


def succeeds(operation, *args):
    with suppress(ChannelError):
        operation(*args)
        return True
    return False


class Machine(RuleBasedStateMachine):
    def __init__(self, settings):
        super().__init__()
        self.settings, self.store, self.prefix = settings, ChannelStore(settings), unique("m")
        self.channels = {}  # chid: [uaid, token, version]
        self.pending = {}

    def named(self, *names):
        return [self.prefix + name for name in names]

    def owner(self, chid):
        return self.channels.get(chid, [None])[0]

    def drop(self, chid):
        del self.channels[chid]
        self.pending.pop(chid, None)

    @rule(chid=chids, uaid=uaids, token=tokens)
    def register(self, chid, uaid, token):
        free = chid not in self.channels and all(c[1] != token for c in self.channels.values())
        expected = free or self.owner(chid) == uaid
        assert succeeds(self.store.register, *self.named(chid, uaid, token)) == expected
        if free:
            self.channels[chid] = [uaid, token, 0]

    @rule(token=tokens, version=versions)
    def notify(self, token, version):
        raised = [c for c, (_, t, v) in self.channels.items() if t == token and v < version]
        assert succeeds(self.store.notify, *self.named(token), version) == bool(raised)
        for chid in raised:
            self.channels[chid][2] = self.pending[chid] = version

    @rule(uaid=uaids, chid=chids, version=versions)
    def acknowledge(self, uaid, chid, version):
        owns = self.owner(chid) == uaid
        assert succeeds(self.store.acknowledge, *self.named(uaid, chid), version) == owns
        if owns and self.pending.get(chid, 0) <= version:
            self.pending.pop(chid, None)

    @rule(uaid=uaids, chid=chids)
    def remove(self, uaid, chid):
        allowed = self.owner(chid) in (None, uaid)
        assert succeeds(self.store.remove, *self.named(uaid), self.named(chid)) == allowed
        if self.owner(chid) == uaid:
            self.drop(chid)

    @rule(uaid=uaids)
    def remove_uaid(self, uaid):
        own = [chid for chid in self.channels if self.owner(chid) == uaid]
        assert self.store.remove_uaid(*self.named(uaid)) == len(own)
        for chid in own:
            self.drop(chid)

    @rule(steps=st.integers(0, 5))
    def sync_until_killed(self, steps):
        """Redis commits a page whole, so a kill can only fall just before or just after that."""
        sync = follower.Sync(self.settings)
        apply, clock = sync.mirror.apply, itertools.count()

        def mortal(*args):
            if next(clock) == steps:
                raise Killed
            committed = apply(*args)
            if next(clock) == steps:
                raise Killed
            return committed

        sync.mirror.apply = mortal
        with suppress(Killed):
            sync.catch_up()

    def teardown(self):
        sync, lookups, cut = follower.Sync(self.settings), Lookups(self.settings), len(self.prefix)
        sync.catch_up()
        assert differences(sync) == []
        for uaid in "uv":
            [name] = self.named(uaid)
            expected = {c: fields for c, fields in self.channels.items() if fields[0] == uaid}
            for found in (self.store.channels(name), map(lookups.channel, lookups.chids(name))):
                assert {
                    c.chid[cut:]: [c.uaid[cut:], c.token[cut:], c.version] for c in found
                } == expected
            waiting = {self.prefix + c: v for c, v in self.pending.items() if c in expected}
            assert {a.chid: a.version for a in self.store.pending(name)} == waiting
            assert lookups.pending(name) == waiting


def test_couchdb_redis_and_the_model_end_equal(settings, monkeypatch):
    monkeypatch.setattr(follower, "PAGE", 2)
    budget = hypothesis_settings(max_examples=12, stateful_step_count=30)
    run_state_machine_as_test(lambda: Machine(settings), settings=budget)

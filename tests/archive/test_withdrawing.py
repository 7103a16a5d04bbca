"""Hiding and purging."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyloft import Archive, SkyloftError
from skyloft.archive.notes import Notes
from skyloft.operations.heal import archive_healer
from skyloft.testing.scratch import scratch_databases
from tests.support import (
    account,
    doc_id,
    eventually,
    fly,
    info,
    position,
    received,
    replicate,
    run,
    unique,
)

NOON = datetime(2020, 6, 1, 12, tzinfo=UTC)


def altitudes(archive, payload):
    return [point.altitude for point in archive.track(payload)]


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 9), st.integers(0, 9))))
def test_the_latest_note_about_a_moment_counts(changes):
    docs, hidden = [], set()
    for time, (hides, *ends) in enumerate(changes):
        since, until = sorted(ends)
        moments = set(range(since, until + 1))
        hidden = hidden | moments if hides else hidden - moments
        kind = "hide" if hides else "unhide"
        docs.append(
            {"_id": "n", "payload": "P", "kind": kind, "time": time, "since": since, "until": until}
        )
    ranges = Notes(reversed(docs)).hidden("P")
    assert [moment for a, b in ranges for moment in range(a, b + 1)] == sorted(hidden)


def test_a_hidden_stretch_stays_hidden_until_it_is_shown_again(shared, shared_settings):
    name = unique("P")
    fly(shared, name, NOON, range(5))
    done = run(shared_settings, "hide", name, "--until", "2020/6/1 12:00:10", "--json")
    assert json.loads(done.stdout) == {"hidden": 2}
    fly(shared, name, NOON, range(5), callsign="AGAIN")
    assert altitudes(shared, name) == [2, 3, 4]
    assert shared.unhide(name, since=NOON + timedelta(seconds=5)) == 1
    assert altitudes(shared, name) == [1, 2, 3, 4]


def test_hiding_a_bench_test_does_not_hide_the_flight_that_follows(shared):
    name = unique("P")
    texts = fly(shared, name, NOON, [1, 2])
    shared.add(received(texts[0].strip(), "B", time_created=NOON))
    with pytest.raises(SkyloftError, match=f"did you mean '{name}'"):
        shared.hide(name.lower())
    assert [shared.hide(name) for _ in range(2)] == [2, 2]
    assert name not in [payload.name for payload in shared.payloads()]
    fly(shared, name, datetime.now(UTC) + timedelta(minutes=1), [7])
    assert altitudes(shared, name) == [7]


@pytest.mark.parametrize("role", ["listener", "parser", "gateway", "admin"])
def test_only_an_admin_hides(shared, shared_settings, role):
    name = unique("P")
    fly(shared, name, NOON, [1])
    with Archive(account(shared_settings, role)[1]) as theirs:
        if role == "admin":
            assert theirs.hide(name) == 1
        else:
            with pytest.raises(SkyloftError, match="only an admin"):
                theirs.hide(name)


def test_a_purge_asks_first_and_keeps_what_others_heard(settings, archive, db):
    [both] = fly(archive, "T", NOON, [1], callsign="GOOD")
    fly(archive, "T", NOON, [1, 2, 3], callsign="junk")
    archive.add_many([position("Junk", 12.3456), info("JUNK", name="Home"), position("GOOD")])
    declined = run(settings, "purge", "--listener", "JUNK", input="n\n")
    assert (declined.returncode, "JUNK: 5" in declined.stderr, len(db.docs())) == (1, True, 6)
    old = archive.get(doc_id(both))["_rev"]
    assert run(settings, "purge", "--listener", "JUNK", input="y\n").returncode == 0
    assert [(point.altitude, point.receivers) for point in archive.track("T")] == [(1, ["GOOD"])]
    assert [listener.callsign for listener in archive.listeners()] == ["GOOD"]
    eventually(lambda: archive.database.get(doc_id(both), rev=old) is None)


def test_a_replica_does_not_bring_back_what_was_purged(settings, archive):
    with scratch_databases(settings) as other, Archive(other) as replica:
        [junk, *_] = fly(archive, "JUNK", NOON, [1, 2])
        [kept] = fly(archive, "T", NOON, [1], callsign="BAD")
        archive.add(received(kept, "GOOD"))
        replicate(archive, replica)
        replica.add_many([received(junk, "LATE"), received(kept, "LATE"), position("BAD")])
        fly(replica, "JUNK", NOON + timedelta(hours=1), [3])
        healers = [archive_healer(settings), archive_healer(other)]
        assert [healer.catch_up() for healer in healers] == [0, 0]
        assert (archive.purge(payload="JUNK"), archive.purge(listener="bad")) == (2, 1)
        for source, target, healer in [
            (replica, archive, healers[0]),
            (archive, replica, healers[1]),
        ]:
            replicate(source, target)
            healer.catch_up()
            assert [payload.name for payload in target.payloads()] == ["T"]
            assert [listener.callsign for listener in target.listeners()] == ["GOOD", "LATE"]
        fly(archive, "JUNK", NOON, [1, 5])
        replicate(archive, replica)
        healers[1].catch_up()
        assert altitudes(replica, "JUNK") == [1, 5]

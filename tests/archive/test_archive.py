"""`Archive`: batches, races, streams and pages."""

import itertools
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from skyloft import Archive, SkyloftError
from skyloft.archive import store as archive_module
from skyloft.archive.batch import Batches
from skyloft.archive.queries import stretch
from skyloft.archive.upload import Upload
from tests.proxy import Proxy
from tests.support import SENTENCE, at_once, doc_id, fly, info, position, received, sentence, telem

NOON = datetime(2020, 6, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize("archives", [1, 10])
def test_100_threads_add_one_sentence(settings, archive, archives):
    """With one `Archive` they share batches. With several, conflicts have to be retried."""
    pool = [Archive(settings) for _ in range(archives)]
    outcomes = at_once(lambda n: pool[n % archives].add(received(callsign=f"L{n}")), range(100))
    assert sorted(outcome.result for outcome in outcomes) == ["created"] + ["updated"] * 99
    assert len(archive.get(doc_id(SENTENCE))["receivers"]) == 100


def test_each_message_has_its_own_outcome(archive):
    loop = {}
    loop["self"] = loop
    messages = [
        received(),
        received(callsign=""),
        telem(latitude=float("nan")),
        telem(n=10**30),
        telem(pad="x" * 70_000),
        telem(loop=loop),
        "not a message",
        received(callsign="B"),
        received(),
    ]
    outcomes = archive.add_many(messages)
    assert [o.result for o in outcomes] == ["created", *["refused"] * 6, "updated", "unchanged"]
    assert outcomes[3].reason.startswith("data.n is too large")
    assert archive.get(outcomes[0].id)["receivers"].keys() == {"M0XYZ", "B"}


def test_another_writers_sentence_is_found(settings, archive):
    archive.add(received())
    assert Archive(settings).add(telem(callsign=None, x=1)).result == "updated"
    assert Archive(settings).add(received()).result == "unchanged"


def test_a_deleted_sentence_can_be_uploaded_again(archive):
    archive.database.delete(archive.get(archive.add(received()).id))
    assert archive.add(received()).result == "created"


def test_information_in_one_batch_and_in_a_race(settings, archive, db):
    radios = "AABAA"
    outcomes = archive.add_many(info(radio=radio) for radio in radios)
    assert [o.result for o in outcomes] == [
        "created",
        "unchanged",
        "created",
        "created",
        "unchanged",
    ]
    raced = at_once(lambda _: Archive(settings).add(info(radio="C")), range(20))
    assert sorted(outcome.result for outcome in raced) == ["created"] + ["unchanged"] * 19
    assert "".join(doc["data"]["radio"] for doc in db.docs()) == "ABAC"


def test_dated_information_can_be_replayed(archive):
    history = [info(radio=r) | {"time_created": 1600000000 + n} for n, r in enumerate("AABAC")]
    archive.add_many(history)
    assert {outcome.result for outcome in archive.add_many(history)} == {"unchanged"}


def test_old_information_does_not_hide_a_change(archive):
    messages = [info(radio="A"), info(radio="B") | {"time_created": 1600000000}, info(radio="B")]
    assert [archive.add(message).result for message in messages] == ["created"] * 3
    assert next(archive.listeners()).info == {"radio": "B"}


def test_two_replacements_in_one_batch_sink_nobody(archive):
    archive.add(received(metadata={"rig": {"frequency": 1}}))
    batch = [received(metadata={"rig": value}) for value in ("none", {"mode": "a"})]
    uploads = [Upload(message) for message in [*batch, received(callsign="B")]]
    Batches(archive.database).store({doc_id(SENTENCE): uploads})
    assert [upload.result().result for upload in uploads] == ["updated"] * 3


def test_a_stream_is_read_only_a_window_ahead(archive, monkeypatch):
    monkeypatch.setattr(archive_module, "WINDOW_MESSAGES", 20)
    numbers = itertools.count()
    endless = (received(sentence(f"T,{n}")) for n in numbers)
    assert len(list(itertools.islice(archive.add_stream(endless), 50))) == 50
    assert next(numbers) <= 71


def test_a_lost_connection_does_not_double_a_position(settings, db):
    with Proxy(settings.couchdb_urls[0]) as proxy:
        cuts = iter([True])
        proxy.cut_when = lambda data: b'"docs"' in data and next(cuts, False)
        assert Archive(replace(settings, couchdb_urls=(proxy.url,))).add(position()).ok
    assert len(db.docs()) == 1


def test_a_server_that_is_down_raises(settings):
    with Proxy(settings.couchdb_urls[0]) as proxy:
        gone = Archive(replace(settings, couchdb_urls=(proxy.url,)))
    with pytest.raises(SkyloftError, match="does not answer"):
        gone.add_many(received(sentence(f"T,{n}")) for n in range(2000))


def test_pages_neither_skip_nor_repeat_rows_with_one_key(archive):
    fly(archive, "T", NOON, range(7))
    archive.add_many(received(SENTENCE + " " * n, f"L{n}", time_created=NOON) for n in range(7))
    query = stretch("T") | {"reduce": False}
    whole = archive.database.page("archive/track", **query)
    assert list(archive.database.rows("archive/track", page_size=2, **query)) == whole
    assert len(whole) == 14


def test_a_track_between_two_times(archive):
    fly(archive, "T", NOON, range(5))
    fly(archive, "t", NOON, [99])
    start, end = NOON + timedelta(seconds=10), NOON + timedelta(seconds=30)
    assert [point.altitude for point in archive.track("T", start, end)] == [1, 2, 3]
    assert list(archive.track("T", end, start)) == []

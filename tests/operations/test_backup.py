"""Backups, and restoring them."""

import gzip
from datetime import UTC, datetime

import pytest

from skyloft import Archive, ChannelStore, SkyloftError
from skyloft.accounts import Accounts
from skyloft.couch import Couch, Database
from skyloft.operations.backup import backup, restore
from skyloft.testing.scratch import scratch_databases, scratch_servers
from tests.support import account, archive_http, doc_id, fly, info, position, received, run, telem

NOON = datetime(2020, 6, 1, 12, tzinfo=UTC)


def everything(settings):
    databases = (Database(settings.couch(), name) for name in settings.databases.values())
    rows = (row for database in databases for row in database.rows("_all_docs", include_docs=True))
    return [row["doc"] for row in rows if not row["id"].startswith("_design/")]


def test_a_restore_into_an_empty_server_gives_equal_documents(settings, archive, store, tmp_path):
    texts = fly(archive, "T", NOON, range(450))
    archive.add_many([telem(texts[0], "B", f=0.1 + 0.2), position(), info(name="Zoë")])
    store.notify(store.register("c", "u").token, 2**63 - 1)
    name, theirs = account(settings, "listener")
    file = tmp_path / "club.gz"
    assert "452 in habitat, 3 in simplepush" in run(settings, "backup", file).stdout
    assert (file.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o600, [file])
    with scratch_servers() as empty:
        for _ in range(2):
            assert run(empty, "restore", file).returncode == 0
            assert everything(empty) == everything(settings)
        assert list(Archive(empty).track("T")) == list(archive.track("T"))
        assert ChannelStore(empty).pending("u") == store.pending("u")
        assert Couch(empty.couch().urls_for(*archive_http(theirs).auth)).user()["name"] == name
        assert name in Archive(empty).get("_design/callsigns")["callsigns"]


def test_a_backup_replaces_only_an_earlier_backup(settings, tmp_path):
    log = tmp_path / "flight.log"
    log.write_text("precious")
    assert ("--force" in run(settings, "backup", log).stderr, log.read_text()) == (True, "precious")
    assert backup(settings, log, force=True) == backup(settings, log)


def test_a_restore_overwrites_nothing_newer(settings, archive, store, tmp_path):
    archive.add(telem(altitude=1))
    store.register_many([("kept", "u", "t1"), ("removed", "u", "t2")])
    name, _ = account(settings, "listener")
    backup(settings, tmp_path / "old")
    archive.add(telem(callsign="B", altitude=2))
    store.notify("t1", 5)
    store.remove("u", ["removed"])
    Accounts(settings).remove(name)
    newer = everything(settings)
    restore(settings, tmp_path / "old")
    assert everything(settings) == newer
    assert name not in [found.name for found in Accounts(settings).all()]


def test_a_later_backup_follows_an_earlier_one(settings, archive, store, tmp_path):
    """In between, an object is replaced twice, and a token is removed and registered anew."""
    archive.add(telem(a={"x": 1}))
    store.notify(store.register("c", "u", "t").token, 7)
    backup(settings, tmp_path / "1")
    assert all(archive.add(telem(a=value)).ok for value in (5, {"y": 1}))
    store.remove_uaid("u")
    store.notify(store.register("d", "v", "t").token, 1)
    backup(settings, tmp_path / "2")
    with scratch_databases(settings) as other:
        for name in "12":
            restore(other, tmp_path / name)
        assert everything(other) == everything(settings)


def test_a_restore_merges_with_what_another_server_heard(settings, archive, tmp_path):
    archive.add(received("x", "A"))
    backup(settings, tmp_path / "file")
    with scratch_databases(settings) as other, Archive(other) as theirs:
        theirs.add(received("x", "B"))
        restore(other, tmp_path / "file")
        assert theirs.get(doc_id("x"))["receivers"].keys() == {"A", "B"}


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda whole: whole[: len(whole) // 2], "is cut off"),
        (lambda whole: whole[:-3], "is cut off"),
        (lambda whole: b"", "is cut off"),
        (
            lambda whole: gzip.compress(gzip.decompress(whole).rpartition(b'{"end"')[0]),
            "is cut off",
        ),
        (lambda whole: b"a log", "not a skyloft backup"),
        (lambda whole: gzip.compress(b'{"skyloft_backup": 2}\n'), "newer skyloft"),
    ],
)
def test_a_damaged_file_is_reported(shared_settings, tmp_path, damage, cause):
    fly(Archive(shared_settings), "T", NOON, range(20))
    file = tmp_path / "file"
    backup(shared_settings, file)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(SkyloftError, match=cause):
        restore(shared_settings, file)

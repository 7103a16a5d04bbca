"""Backups, and restoring them."""

import gzip
import io
import random
from datetime import UTC, datetime
from pathlib import Path

import orjson
import pytest

from skyloft import Archive, ChannelStore, SkyloftError
from skyloft.accounts import Accounts
from skyloft.couch import Couch, Database
from skyloft.operations import backup_file
from skyloft.operations.backup import backup, restore
from skyloft.servers.mending import compact_all
from skyloft.testing.scratch import scratch_databases, scratch_servers
from tests.support import (
    account,
    archive_http,
    at_once,
    doc_id,
    fly,
    info,
    position,
    received,
    run,
    telem,
    unique,
)

NOON = datetime(2020, 6, 1, 12, tzinfo=UTC)
#: Invented data, which `skyloft backup` wrote in version 0.1.0.
FIRST_RELEASE = Path(__file__).with_name("first-release.backup.gz")
PLACES = ["habitat", "simplepush", "accounts"]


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


def records(path):
    return [orjson.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()[1:-1]]


def test_a_backup_of_the_first_release_opens_whole_after_compaction(own_servers):
    assert restore(own_servers, FIRST_RELEASE) == {"habitat": 10, "simplepush": 8, "accounts": 2}
    compact_all(own_servers.couchdb_urls[0])
    for record in records(FIRST_RELEASE):
        if name := own_servers.databases.get(record["in"]):
            found = Database(own_servers.couch(), name).leaves([record["doc"]["_id"]], revs=True)
            assert found == [[record["doc"]]]
        else:
            login = own_servers.couch().urls_for(record["doc"]["name"], "invented")
            assert Couch(login).user()["roles"] == record["doc"]["roles"]
    track = Archive(own_servers).database.page("archive/track", reduce=False)
    assert [row["value"][2] for row in track] == [100, 400, 900, 1500, 700, 120]
    assert sorted(c.version for c in ChannelStore(own_servers).pending("phone")) == [5, 2**63 - 1]


def test_a_good_backup_is_not_replaced_by_one_that_has_lost_a_database(
    settings, archive, store, tmp_path
):
    fly(archive, "T", NOON, range(100))
    store.register("c", "u")
    file = tmp_path / "nightly"
    backup(settings, file)
    good = file.read_bytes()
    store.database.request("DELETE")
    store.database.create()
    with pytest.raises(SkyloftError, match=r"much smaller \(0 records in simplepush.*--force"):
        backup(settings, file)
    assert (file.read_bytes(), list(tmp_path.iterdir())) == (good, [file])
    assert backup(settings, file, force=True)["simplepush"] == 0


@pytest.mark.parametrize("cut", [0, 300])
def test_no_flipped_bit_lets_an_altered_document_through(cut):
    chance, file = random.Random(1), io.BytesIO()
    docs = [{"_id": f"channel:{chance.randbytes(16).hex()}"} for _ in range(40)]
    backup_file.write(file, "server", [("simplepush", docs)])
    whole = file.getvalue()
    for bit in range(8 * (len(whole) - cut)):
        flipped = bytearray(whole[: len(whole) - cut])
        flipped[bit // 8] ^= 1 << bit % 8
        found = backup_file.survey(file := io.BytesIO(flipped), PLACES)
        if not found.damage and (count := found.counts.total()):
            assert list(backup_file.batches(file, count)) == [("simplepush", docs[:count])]


def test_a_damaged_file_writes_nothing_and_a_cut_one_what_it_can(settings, store, tmp_path):
    store.register_many((f"c{n}", "u") for n in range(300))
    file = tmp_path / "file"
    backup(settings, file)
    whole = file.read_bytes()
    # A token is altered, and the checksum at the end is still that of the good file.
    altered = gzip.decompress(whole).replace(b'"token":"', b'"token":"x', 1)
    with scratch_databases(settings) as other:
        file.write_bytes(gzip.compress(altered)[:-8] + whole[-8:])
        with pytest.raises(SkyloftError, match=r"is damaged.*nothing was restored"):
            restore(other, file)
        assert everything(other) == []
        file.write_bytes(whole[: len(whole) * 3 // 4])
        with pytest.raises(SkyloftError, match=r"is cut off; its first \d+ records were restored"):
            restore(other, file)
        assert 200 < len(everything(other)) < 600
        file.write_bytes(whole)
        first, second = at_once(lambda _: restore(other, file), range(2))
        assert (first["simplepush"], first, everything(other)) == (
            600,
            second,
            everything(settings),
        )


def test_an_account_with_a_newer_hash_is_named_and_can_be_given_a_password(settings, tmp_path):
    if settings.couch().request("GET", "/")["version"] >= "3.4":
        pytest.skip("this server can check such a hash")
    name = unique("U")
    user = {"_id": "garbled", "name": name, "type": "user", "roles": ["viewer"], "salt": "00"}
    user |= {"password_scheme": "pbkdf2", "pbkdf2_prf": "sha256", "iterations": 600_000}
    with (tmp_path / "file").open("wb") as file:
        backup_file.write(file, "other", [("accounts", [user | {"derived_key": "0" * 64}])])
    done = run(settings, "restore", tmp_path / "file")
    assert (done.returncode, name in done.stderr, "user password" in done.stderr) == (0, True, True)
    address = orjson.loads(run(settings, "user", "password", name, "--json").stdout)["couchdb_url"]
    assert Couch(address).user() == {"name": name, "roles": ["viewer"]}
    assert name not in Accounts(settings).locked_out()

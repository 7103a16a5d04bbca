"""What is stored survives compaction, on a new server and on one that an earlier version ran."""

import itertools
import json
import random
import sys
from contextlib import suppress
from dataclasses import asdict, replace

import pytest

from skyloft import Archive, ChannelStore, SkyloftError
from skyloft.accounts import Accounts
from skyloft.couch import Couch, Database
from skyloft.errors import CouchError, DocumentFault
from skyloft.operations.backup import backup
from skyloft.operations.stack import Stack
from skyloft.retry import attempts
from skyloft.servers import programs
from skyloft.servers.config import render_config
from skyloft.servers.mending import compact_all
from skyloft.servers.probes import answers
from skyloft.servers.process import Process, free_port, marked
from skyloft.state import FILE, State
from tests.servers.folders import settings_of
from tests.support import eventually, needs_conda, received, sentence, telem

pytestmark = needs_conda
RANDOM = random.Random(1)
# With conda-forge's own snappy, compaction hides some of the first, and crashes on the second.
PATTERNS = {"abcdefghijk"[:size] * 40 + str(n) for size in range(1, 12) for n in range(5)}
WORSE = {RANDOM.randbytes(12).hex()[: RANDOM.randint(1, 24)] * 30 for _ in range(300)}
IDS = {"project": PATTERNS, "worse": WORSE}


def all_found(settings):
    return all(Database(settings.couch(), n).fetch(ids).keys() == ids for n, ids in IDS.items())


def start_as_the_first_release_did(home):
    """CouchDB with its own snappy and a stand-in for a service, with no supervisor."""
    state, folder = State(backend="conda", ports={"couchdb": free_port()}), home / "couchdb"
    values = {"host": "127.0.0.1", "port": state.ports["couchdb"], "data": folder / "data"}
    folder.mkdir(parents=True)
    for file in ("couchdb.ini", "vm.args"):
        text = render_config(file, state, authorities="", **values)
        (folder / file).write_text(text.replace("snappy.erl", ""))
    (home / FILE).write_text(json.dumps(asdict(state) | {"services": {"sync": "0" * 64}}))
    release, couchdb = programs.install() / "lib/couchdb", Process(home, "couchdb")
    inis = [release / "etc/default.ini", folder / "couchdb.ini"]
    environ = {"COUCHDB_ARGS_FILE": str(folder / "vm.args")}
    couchdb.start([release / "bin/couchdb", "-couch_ini", *inis], environ)
    Process(home, "sync").start([sys.executable, "-c", "import time; time.sleep(600)"])
    couchdb.wait_until(lambda: answers(state, "couchdb"))


def test_up_finds_what_compaction_hid_and_no_id_is_lost_again(home, tmp_path):
    start_as_the_first_release_did(home)
    old = settings_of(home)
    for name, ids in IDS.items():
        Database(old.couch(), name).create()
        Database(old.couch(), name).save([{"_id": id} for id in ids])
    # What that snappy gives back differs from run to run, and may crash whatever reads it.
    assert attempts(CouchError)(compact_all, old.couchdb_urls[0])
    with suppress(DocumentFault, CouchError):
        assert not all_found(old)
    short = rf"gave only \d+ of the {len(PATTERNS)} documents|CouchDB (failed on|answered 500)"
    with pytest.raises(SkyloftError, match=short):
        backup(replace(old, archive_db="project"), tmp_path / "short")
    assert not (tmp_path / "short").exists()
    earlier = {process for family in marked(home).values() for process in family}

    settings = Stack(old).up(ports={})
    assert not earlier & {process for family in marked(home).values() for process in family}
    assert all_found(settings)

    with ChannelStore(settings) as store:
        store.register_many((id[-200:], "phone", id[-200:]) for id in PATTERNS)
    name = "abc" * 30
    password = Accounts(settings).add(name)
    assert (compact_all(settings.couchdb_urls[0]), all_found(settings)) == ([], True)
    with ChannelStore(settings) as store:
        assert all(store.notify(id[-200:], 1) for id in PATTERNS)
    assert Couch(settings.couch().urls_for(name, password)).user()["name"] == name


@pytest.mark.soak
def test_a_live_archive_stays_within_three_times_its_compact_size(own_servers):
    with Archive(own_servers) as archive:
        for number, listener in itertools.product(range(400), "ABCDE"):
            archive.add(received(sentence(f"T,{number},12:00:00,51.5,-0.1,100"), listener))

    def sizes():
        return Database(own_servers.couch(), own_servers.archive_db).request("GET")["sizes"]

    # A compact file is no smaller than its live data.
    eventually(lambda: sizes()["file"] < 3 * sizes()["active"], 60)


@pytest.mark.soak
def test_the_query_server_stays_small_on_the_largest_messages(own_servers):
    messages = [telem(f"x{n}", lists=[[]] * 21_000) for n in range(30)]
    with Archive(own_servers) as archive:
        assert all(outcome.ok for outcome in archive.add_many(messages))
    sizes = [
        p.memory_info().rss for p in marked(own_servers.home)["couchdb"] if p.name() == "couchjs"
    ]
    assert 0 < max(sizes) < 200e6

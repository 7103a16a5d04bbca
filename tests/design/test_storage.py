"""Repeating patterns, which snappy garbles in conda-forge's CouchDB."""

from dataclasses import replace

from benchmarks.stock import stock_couchdb
from skyloft.couch import Couch
from skyloft.operations.deploying import deploy
from tests.support import needs_conda, run, telem

READINGS = {"text": "0.25," * 50, "list": [1000] * 50, "nested": [[[[[[[[[[[1]]]]]]]]]]]}


def test_our_own_server_gives_them_back(archive):
    message = telem(**READINGS)
    assert archive.get(archive.add(message).id)["data"] == message["data"]


@needs_conda
def test_a_server_with_the_fault_is_refused_and_left_as_it_was(skyloft_servers):
    with stock_couchdb() as url:
        couch, theirs = Couch(url), replace(skyloft_servers, couchdb_urls=(url,))
        for command in ("deploy", "push"):
            done = run(theirs, command)
            assert (done.returncode, "file_compression = none" in done.stderr) == (1, True)
        assert "file_compression" not in couch.request("GET", "/_node/_local/_config/couchdb")
        assert [name for name in couch.request("GET", "/_all_dbs") if name[0] != "_"] == []
        couch.request("PUT", "/_node/_local/_config/couchdb/file_compression", "none")
        assert f"{theirs.archive_db}/_design/archive" in deploy(theirs, checked=False)

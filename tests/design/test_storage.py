"""Repeating patterns, which snappy garbles in conda-forge's CouchDB."""

from skyloft import Archive
from skyloft.testing.scratch import scratch_databases
from tests.support import telem

READINGS = {"text": "0.25," * 50, "list": [1000] * 50, "nested": [[[[[[[[[[[1]]]]]]]]]]]}


def comes_back(archive):
    message = telem(**READINGS)
    return archive.get(archive.add(message).id)["data"] == message["data"]


def test_our_own_server_gives_them_back(archive):
    assert comes_back(archive)


def test_so_does_a_server_that_was_set_to_snappy(own_servers):
    own_servers.couch().request("PUT", "/_node/_local/_config/couchdb/file_compression", "snappy")
    with scratch_databases(own_servers) as settings:
        assert comes_back(Archive(settings))

"""The lock that keeps two deploys or restores apart."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from skyloft.couch import Couch
from skyloft.couch.lock import Busy, locked
from tests.proxy import Proxy
from tests.support import at_once, unique


def take(couch, name, **options):
    """Take and release the lock on another thread, as another program would."""

    def work():
        with locked(couch, [name], "restore", **options):
            return True

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def test_one_job_at_a_time_and_nothing_is_left(skyloft_servers):
    names, inside = [unique("a"), unique("b")], []
    before = skyloft_servers.couch().request("GET", "/_all_dbs")

    def work(number):
        with locked(skyloft_servers.couch(), names[:: 1 if number % 2 else -1], "deploy"):
            inside.append(number)
            time.sleep(0.02)
            inside.append(number)

    assert at_once(work, range(5)) == [None] * 5
    assert inside[::2] == inside[1::2]
    assert skyloft_servers.couch().request("GET", "/_all_dbs") == before


def test_a_holder_keeps_it_beyond_its_lease_and_is_named(skyloft_servers):
    couch, name = skyloft_servers.couch(), unique("a")
    with locked(couch, [name], "deploy", lease=0.8) as confirm:
        with locked(couch, [name], "a step of it", wait=0):
            assert take(couch, unique("other"), wait=0)
        with pytest.raises(Busy, match=rf"another deploy \(process \d+ on .*\) .* {name}"):
            take(couch, name, wait=1.1)
        confirm()


def test_a_holder_that_falls_silent_loses_it(skyloft_servers):
    name = unique("a")
    with (
        Proxy(skyloft_servers.couchdb_urls[0]) as proxy,
        locked(Couch(proxy.url), [name], "deploy", lease=0.3) as confirm,
    ):
        proxy.cut_when = lambda data: True
        assert take(skyloft_servers.couch(), name, wait=20)
        proxy.cut_when = lambda data: False
        with pytest.raises(Busy, match="took over"):
            confirm()

"""Sessions, fail-over and errors in the CouchDB client."""

import pytest

from skyloft.couch import Couch, Database
from skyloft.errors import LoginFailed, SkyloftError, Unavailable
from skyloft.servers.process import free_port
from tests.proxy import Proxy


def spoil_session(couch):
    [cookie] = couch._http.cookies
    cookie.value = cookie.value[:-8] + "AAAAAAAA"


def test_a_client_with_no_account_keeps_nobodys_login(settings):
    admin = settings.couch()
    stranger = Couch(admin.addresses)
    stranger.request("POST", "/_session", {"name": admin.name, "password": admin._password})
    assert stranger.user()["name"] is None


def test_an_expired_session_is_renewed(settings):
    couch = settings.couch()
    database = Database(couch, settings.archive_db)
    database.request("GET")
    spoil_session(couch)
    assert database.request("GET")["db_name"] == settings.archive_db
    spoil_session(couch)
    assert couch.user()["name"] == couch.name


def test_a_wrong_password_is_tried_once_and_not_repeated(skyloft_servers):
    with Proxy(skyloft_servers.couch().urls_for("someone", "hunter2")[0]) as proxy:
        sent = []
        proxy.cut_when = sent.append
        with pytest.raises(LoginFailed) as raised:
            Couch(proxy.url).request("GET", "/_all_dbs")
    assert b"".join(sent).count(b"POST /_session") == 1
    assert "hunter2" not in str(raised.value)


def test_a_dead_node_is_passed_over(skyloft_servers):
    good = skyloft_servers.couchdb_urls[0]
    with Proxy(good) as proxy:
        dead = proxy.url
    assert "_admin" in Couch([dead, good]).user()["roles"]


@pytest.mark.parametrize(
    "url", ["a:hunter2@h:1", "http://a:hunter2/x@h:1", "http://a:hunter2", "http://h..i", ""]
)
def test_a_malformed_address_is_not_quoted(url):
    with pytest.raises(SkyloftError, match="looks like") as raised:
        Couch(url)
    assert "hunter2" not in str(raised.value)


def test_a_server_that_is_down_is_named_without_its_password():
    port = free_port()
    with pytest.raises(Unavailable, match=f"at http://127.0.0.1:{port} does not answer"):
        Couch(f"http://a:hunter2@127.0.0.1:{port}").user()

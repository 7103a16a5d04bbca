"""Who gets in, what they can reach, and the limits."""

import socket
from dataclasses import replace

import pytest

from skyloft import Archive
from skyloft.accounts import Accounts
from skyloft.state import State
from tests.support import (
    SENTENCE,
    account,
    archive_http,
    doc_id,
    eventually,
    habitat_upload,
    info,
    position,
    received,
    sentence,
    telem,
    unique,
)
from tests.web.running import gateway, upload_path


def listener(settings):
    name, theirs = account(settings, "listener")
    return name, archive_http(theirs).auth


def test_messages_are_answered_one_by_one(shared_settings, private):
    _, theirs = account(shared_settings, "parser")
    text, name = sentence(unique("T")), unique("L")
    messages = [received(text), 7, telem(text, x=1), position(name), info(name), info(name)]
    reply = private.http.post("/messages", json=messages, auth=archive_http(theirs).auth)
    results = [answer["result"] for answer in reply.json()]
    assert results == ["created", "refused", "updated", "created", "created", "unchanged"]
    assert reply.json()[0]["id"] == doc_id(text)


def test_an_upload_needs_an_account_by_default(shared_settings, private):
    name, auth = listener(shared_settings)

    def status(callsign, auth):
        body = habitat_upload(callsign=callsign)
        return private.http.put(upload_path(doc_id(SENTENCE)), json=body, auth=auth).status_code

    statuses = [
        status(name, None),
        status(name, (name, "hunter2")),
        status("B", auth),
        status(name, auth),
    ]
    assert statuses == [401, 401, 403, 201]
    assert f"callsign B does not belong to the account {name}" in private.output()
    assert "hunter2" not in private.output()
    assert auth[1] not in private.output()
    Accounts(shared_settings).remove(name)
    eventually(lambda: status(name, auth) == 401)


def test_what_an_anonymous_listener_cannot_do(shared_settings, public):
    name, auth = listener(shared_settings)
    text = sentence(unique("T"))
    messages = [
        received(text, "ANON"),
        received(text, f" {name.lower()}"),
        info(name),
        telem(text, "ANON"),
    ]
    answers = public.http.post("/messages", json=messages).json()
    assert [answer.get("error") for answer in answers] == [None, *["forbidden"] * 3]
    assert public.http.post("/messages", json=received(text, name), auth=auth).status_code == 201
    assert public.http.post("/messages", json=received(text), auth=("a", "b")).status_code == 401


def test_the_gateways_account_has_only_its_own_role(shared_settings, private):
    name = f"skyloft-gateway-{State.load(shared_settings.home).id}"
    assert [a.roles for a in Accounts(shared_settings).all() if a.name == name] == [["gateway"]]


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("GET", "/_all_dbs"),
        ("GET", "/_session"),
        ("GET", "/habitat/_all_docs"),
        ("GET", "/simplepush/_all_docs"),
        ("GET", "/static/..%2Fsite.py"),
        ("POST", "/habitat/_bulk_docs"),
        ("PUT", "/habitat/_security"),
        ("PUT", "/habitat/_design%2Fx"),
        ("PUT", "/habitat/_design/archive/_update/merge"),
        ("DELETE", "/habitat"),
    ],
)
def test_it_is_no_proxy(shared_settings, public, method, path):
    reply = public.http.request(method, path, json={}, auth=archive_http(shared_settings).auth)
    assert (reply.status_code in (404, 405), reply.json()["error"]) == (True, "no_route")


def test_another_sites_page_cannot_upload_as_a_viewer(shared_settings, private):
    name, auth = listener(shared_settings)
    headers = {"Sec-Fetch-Site": "cross-site"}
    assert (
        private.http.post("/messages", json=info(name), auth=auth, headers=headers).status_code
        == 403
    )


def test_a_malformed_request_is_not_copied_into_the_log(public):
    with socket.create_connection(("127.0.0.1", int(public.url.rpartition(":")[2]))) as client:
        client.sendall(b"GET / HTTP/1.1\r\nAuthorization: Basic hunter2\x01\r\n\r\n")
        assert b" 400 " in client.recv(100)
    assert "hunter2" not in public.output()


@pytest.mark.parametrize(
    ("body", "status"),
    [("[" * 100_000, 400), ("[" + "0," * 5_000 + "0]", 413), (" " * 2_000_001, 413)],
    ids=["nesting", "count", "size"],
)
def test_limits_on_a_body(public, body, status):
    assert public.http.post("/messages", data=body).status_code == status


def test_one_address_cannot_fill_a_sentence(public):
    text = sentence(unique("T"))
    answers = public.http.post(
        "/messages", json=[received(text, f"X{n}") for n in range(501)]
    ).json()
    assert [answer.get("error") for answer in answers] == [None] * 500 + ["forbidden"]
    elsewhere = {"X-Forwarded-For": "192.0.2.1"}
    assert public.http.post("/messages", json=received(text), headers=elsewhere).status_code == 201


def test_repeats_do_not_use_up_an_addresss_share(public):
    text = sentence(unique("T"))
    for callsign in "AAB":
        answers = public.http.post("/messages", json=[received(text, callsign)] * 300).json()
        assert {answer.get("error") for answer in answers} == {None}


def test_a_client_over_its_rate_is_refused_and_others_are_not(shared_settings):
    name, auth = listener(shared_settings)
    with gateway(shared_settings, "--public", "--rate", "0.1") as limited:
        replies = [limited.http.post("/messages", json=position(unique("L"))) for _ in range(2)]
        assert [reply.status_code for reply in replies] == [201, 429]
        assert limited.http.post("/messages", json=position(name), auth=auth).status_code == 201
        metrics = limited.http.get("/metrics").text
    assert 'skyloft_uploads_total{result="created"} 2.0' in metrics
    assert 'skyloft_refusals_total{status="429"} 1.0' in metrics


def test_a_parser_reads_and_writes_at_the_gateways_address(shared_settings, private):
    auth = archive_http(account(shared_settings, "parser")[1]).auth
    url = private.url.replace("//", "//{}:{}@".format(*auth))
    archive = Archive(replace(shared_settings, couchdb_urls=(url,), archive_db="habitat"))
    text = sentence(unique("T"))
    assert archive.add(received(text)).result == "created"
    assert doc_id(text) in [row["id"] for row in archive.database.rows("archive/unparsed")]
    assert archive.add(telem(text, None, x=1)).result == "updated"
    assert archive.get(doc_id(text))["data"]["x"] == 1
    assert private.http.get("/habitat/_security", auth=auth).status_code == 404

"""Bursts, crashes and shutdowns lose nothing that was acknowledged."""

import asyncio
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace

import pytest
import requests

from skyloft import Archive
from skyloft.archive.upload import Upload
from skyloft.operations.stack import Stack
from skyloft.servers.process import free_port
from skyloft.web import limits
from skyloft.web.access import Caller
from skyloft.web.intake import Intake
from skyloft.web.refusal import Refusal
from tests.proxy import Proxy
from tests.support import (
    Http,
    at_once,
    doc_id,
    eventually,
    habitat_upload,
    position,
    sentence,
    unique,
)
from tests.web.running import gateway, upload_path


def upload(http, text, callsign):
    return http.put(upload_path(doc_id(text)), json=habitat_upload(text, callsign)).status_code


@pytest.mark.parametrize("clients", [20, 200])
def test_everybody_uploads_one_sentence_at_once(public, shared_db, clients):
    text = sentence(unique("T"))
    statuses = at_once(lambda n: upload(Http(public.url), text, f"L{n}"), range(clients))
    assert statuses == [201] * clients
    assert len(shared_db.get(f"/{doc_id(text)}").json()["receivers"]) == clients


def test_one_bad_upload_does_not_affect_the_others(public, shared_db):
    text = sentence(unique("T"))
    statuses = at_once(lambda n: upload(Http(public.url), text, "L" * n), range(20))
    assert statuses == [403] + [201] * 19


@contextmanager
def load(url):
    """Sixteen clients that upload, four to a sentence, and the list of what was acknowledged."""
    acknowledged, numbers, stop = [], itertools.count(), threading.Event()

    def client():
        http = Http(url)
        while not stop.is_set():
            n = next(numbers)
            with suppress(requests.RequestException):
                if upload(http, sentence(f"T,{n // 4}"), f"L{n}") == 201:
                    acknowledged.append((doc_id(sentence(f"T,{n // 4}")), f"L{n}"))
                    continue
            time.sleep(0.1)

    def more():
        target = len(acknowledged) + 60
        eventually(lambda: len(acknowledged) > target)

    with ThreadPoolExecutor(16) as pool:
        clients = [pool.submit(client) for _ in range(16)]
        try:
            yield acknowledged, more
        finally:
            stop.set()
    for done in clients:
        done.result()


def missing(settings, acknowledged):
    docs = Archive(settings).database.fetch({id for id, _ in acknowledged})
    return [(id, c) for id, c in acknowledged if c not in docs.get(id, {}).get("receivers", ())]


def test_kill_9_on_the_gateway_and_then_on_couchdb(own_servers):
    port, stack = free_port(), Stack(own_servers)
    with load(f"http://127.0.0.1:{port}") as (acknowledged, more):
        with gateway(own_servers, "--public", port=port):
            more()
        with gateway(own_servers, "--public", port=port) as second:
            more()
            stack.stop_server("couchdb", kill=True)
            assert second.http.get("/health").status_code == 503
            assert upload(second.http, "x", "A") == 503
            stack.start_servers()
            more()
            assert second.http.get("/health").status_code == 200
    assert missing(own_servers, acknowledged) == []


def test_sigterm_finishes_what_was_accepted(settings, db):
    with gateway(settings, "--public") as running, ThreadPoolExecutor(1) as pool:
        reply = pool.submit(running.http.post, "/messages", json=[position()] * 600)
        eventually(lambda: "queued_uploads 0.0" not in Http(running.url).get("/metrics").text)
        running.terminate()
        assert {answer["result"] for answer in reply.result().json()} == {"created"}
        assert running.wait() == 0
    assert len(db.docs()) == 600


def test_a_full_queue_and_a_silent_couchdb_give_503(settings, monkeypatch):
    monkeypatch.setattr(limits, "QUEUE_MESSAGES", 2)
    monkeypatch.setattr(limits, "SILENT_SECONDS", 0.2)
    caller = Caller({"name": "a", "roles": []}, "")

    async def crowd(database):
        intake = Intake(database, 1000)
        calls = [intake.store(caller, [Upload(position())]) for _ in range(3)]
        return await asyncio.gather(*calls, return_exceptions=True)

    with Proxy(settings.couchdb_urls[0]) as proxy:
        proxy.cut_when = lambda _: proxy.silence()
        results = asyncio.run(crowd(Archive(replace(settings, couchdb_urls=(proxy.url,))).database))
    assert all(isinstance(result, Refusal) and result.status == 503 for result in results)
    assert [result.error for result in results] == ["unavailable", "unavailable", "busy"]

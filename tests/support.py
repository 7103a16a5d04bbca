"""Builders and shortcuts that many tests use."""

import base64
import binascii
import hashlib
import os
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
import requests

from skyloft.accounts import Accounts
from skyloft.errors import SkyloftError
from skyloft.policy import Role

needs_conda = pytest.mark.skipif(
    os.environ.get("SKYLOFT_BACKEND") == "docker",
    reason="containers cannot reach each other on loopback",
)


def sentence(body):
    """`body` as a UKHAS sentence, with its CRC16 and a line end."""
    return f"$${body}*{binascii.crc_hqx(body.encode(), 0xFFFF):04X}\n"


def raw(text):
    return base64.b64encode(text if isinstance(text, bytes) else text.encode()).decode()


def doc_id(text):
    return hashlib.sha256(raw(text).encode()).hexdigest()


SENTENCE = sentence("T,1,12:00:00,51.5,-0.1,100")


def received(text=SENTENCE, callsign="M0XYZ", **extra):
    return {"type": "RECEIVED_TELEM", "callsign": callsign, "data": {"_raw": raw(text)}, **extra}


def telem(text=SENTENCE, callsign="M0XYZ", **fields):
    data = {"_raw": raw(text), "_protocol": "UKHAS", **fields}
    return {"type": "TELEM", "data": data} | ({"callsign": callsign} if callsign else {})


def position(callsign="M0XYZ", latitude=52.0, longitude=0.1, **fields):
    data = {"latitude": latitude, "longitude": longitude, **fields}
    return {"type": "LISTENER_TELEM", "callsign": callsign, "data": data}


def info(callsign="M0XYZ", **fields):
    return {"type": "LISTENER_INFO", "callsign": callsign, "data": fields}


def habitat_upload(text=SENTENCE, callsign="M0XYZ", **entry):
    """The body of an `add_listener` call."""
    times = {"time_created": "2020-06-01T12:00:01Z", "time_uploaded": "2020-06-01T12:00:02Z"}
    return {"data": {"_raw": raw(text)}, "receivers": {callsign: times | entry}}


class Http(requests.Session):
    """Plain HTTP below a base address, whose credentials it sends."""

    def __init__(self, base):
        super().__init__()
        self.base = base
        self.trust_env = False
        if any(credentials := requests.utils.get_auth_from_url(base)):
            self.auth = credentials

    def request(self, method, url, **options):
        return super().request(method, self.base + url, **{"timeout": 60, **options})

    def docs(self, type=None):
        rows = self.get("/_all_docs?include_docs=true").json()["rows"]
        docs = [row["doc"] for row in rows if not row["id"].startswith("_")]
        return [doc for doc in docs if type in (None, doc.get("type"))]


def archive_http(settings):
    return Http(f"{settings.couchdb_urls[0]}/{settings.archive_db}")


def unique(prefix):
    """Accounts and callsigns belong to the whole server, which tests share."""
    return f"{prefix}{secrets.token_hex(4).upper()}"


def account(settings, *roles, callsigns=()):
    """A new account: its name, and the settings that log in to it."""
    name = unique("U")
    password = Accounts(settings).add(name, [Role(role) for role in roles], callsigns)
    return name, replace(settings, couchdb_urls=settings.couch().urls_for(name, password))


def command(settings, *args):
    """The arguments of `subprocess.run` or `Popen` that run the real command line."""
    return {
        "args": [sys.executable, "-m", "skyloft", *map(str, args)],
        "env": os.environ | settings.environ(),
    }


def run(settings, *args, input=None):
    return subprocess.run(
        **command(settings, *args), input=input, capture_output=True, text=True, timeout=150
    )


def eventually(check, seconds=20):
    """The first true result of `check()`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.03)
    return result


def fly(archive, payload, start, altitudes, step=10, longitudes=None, callsign="M0XYZ"):
    """Upload a sentence for each altitude, `step` seconds apart, and return their texts."""
    times = [start + timedelta(seconds=step * n) for n in range(len(altitudes))]
    longitudes = longitudes or [n / 1000 for n in range(len(altitudes))]
    texts = [
        sentence(f"{payload},{n},{times[n]:%H:%M:%S},51.5,{longitudes[n]:.5f},{altitude}")
        for n, altitude in enumerate(altitudes)
    ]
    messages = (received(t, callsign, time_created=at) for t, at in zip(texts, times, strict=True))
    assert all(outcome.ok for outcome in archive.add_many(messages))
    return texts


def replicate(source, target):
    """What one round of replication does."""
    ids = [row["id"] for row in source.database.request("GET", "/_changes")["results"]]
    leaves = source.database.leaves((id for id in ids if id[0] != "_"), revs=True)
    assert target.database.save([doc for docs in leaves for doc in docs], new_edits=False) == []


def at_once(work, items):
    """`work(item)` for every item, on threads that start together. An error is a result too."""
    items = list(items)
    gate = threading.Barrier(len(items))

    def one(item):
        gate.wait()
        try:
            return work(item)
        except SkyloftError as error:
            return error

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(one, items))


@contextmanager
def background(settings, *args):
    """A running command, whose `output()` is what it has printed so far."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            **command(settings, *args), stdin=subprocess.PIPE, stdout=log, stderr=log
        )
        process.output = Path(log.name).read_text
        with process:
            try:
                yield process
            finally:
                process.kill()

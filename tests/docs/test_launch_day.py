"""The launch-day walkthrough, run from top to bottom while the test plays the balloon."""

import csv
import json
import re
import socket
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from skyloft import Archive, Settings
from skyloft.flights.simulation import simulate
from skyloft.operations.stack import Stack
from tests.docs.test_manual import ROOT, run_shown
from tests.support import Http, background, eventually, received


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()


@pytest.fixture
def webhook():
    with HTTPServer(("127.0.0.1", 0), Webhook) as server:
        server.posts = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def laptops(tmp_path):
    homes = [tmp_path / "old", tmp_path / "new"]
    yield homes
    for home in homes:
        Stack(Settings.load({"SKYLOFT_HOME": str(home)})).erase()


def hear_bench_test(settings, script):
    with background(settings, *script.split()[1:], "--port", 0) as listening:
        port = eventually(lambda: re.search(r"port (\d+)", listening.output()))[1]
        [(_, text), *_] = simulate(2, start=datetime.now(UTC)).sentences("OAK1")
        with socket.socket(type=socket.SOCK_DGRAM) as radio:
            radio.sendto(text.encode(), ("127.0.0.1", int(port)))
        eventually(lambda: list(Archive(settings).payloads()))


def test_a_teacher_can_follow_it(tmp_path, laptops, webhook):
    start = datetime.now(UTC) + timedelta(minutes=10)  # After `hide`, even on a slow machine.
    flight = simulate(1, start=start, interval=30, burst_altitude=31_000)
    sentences = list(flight.sentences("OAK1"))
    (tmp_path / "sdcard.log").write_text("".join(f"{text.strip()}\n" for _, text in sentences))
    page = (ROOT / "docs/launch-day.md").read_text()
    page = page.replace("0.0.0.0", "127.0.0.1").replace("2027-05-08", f"{start:%F}")
    page = re.sub("ntfys://\\S+", f"json://127.0.0.1:{webhook.server_port}/", page)

    printed = ""
    for section in page.split("\n## ")[1:]:
        script = "".join(re.findall(r"^```sh\n(.*?)^```", section, re.M | re.S))
        home = laptops[section.startswith("Move to")]
        settings = Settings.load({"SKYLOFT_HOME": str(home)})
        if section.startswith("Connect"):
            hear_bench_test(settings, script)
            continue
        if section.startswith("Fly"):
            lost = flight.landing.time - timedelta(minutes=10)
            heard = [received(t, "G0ABC", time_created=str(at)) for at, t in sentences if at < lost]
            Http(re.search(r"http://G0ABC:\S+", printed)[0]).post("messages", json=heard)
        printed += run_shown(script, tmp_path, home)

    rows = list(csv.DictReader((tmp_path / "oak1.csv").open(encoding="utf-8")))
    assert len(rows) == len(sentences)
    assert min(float(row["temperature (°C)"]) for row in rows) < -30
    assert {row["receivers"] for row in rows} == {"G0ABC, SDCARD", "SDCARD"}
    assert "test" in json.loads(webhook.posts[0])["title"].lower()
    with Archive(Settings.load({"SKYLOFT_HOME": str(laptops[1])})) as restored:
        assert len(list(restored.track("OAK1"))) == len(sentences)

"""`skyloft listen`. Every datagram here goes to a port of the test's own on loopback."""

import errno
import json
import re
import socket
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from ipaddress import IPv4Network
from unittest.mock import Mock

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyloft import Archive
from skyloft.operations.stack import Stack
from skyloft.receivers.listen import datagrams, spool
from skyloft.receivers.listen.ports import Ports, Senders
from skyloft.receivers.sondehub import BadRecord
from skyloft.servers.process import free_port
from tests.support import account, archive_http, background, eventually, run, sentence, unique
from tests.web.running import gateway, readings


def summary(payload="SKY1", altitude=1200, **fields):
    place = {"latitude": 51.5, "longitude": -0.125, "altitude": altitude}
    unknown = dict.fromkeys(["speed", "heading", "temp", "sats", "batt_voltage"], -1)
    packet = {"type": "PAYLOAD_SUMMARY", "callsign": payload, "time": f"{datetime.now(UTC):%T}"}
    return json.dumps(packet | place | unknown | {"comment": "HorusDemodLib"} | fields)


def send(port, *texts):
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for text in texts:
            sender.sendto(text.encode(errors="surrogateescape"), ("127.0.0.1", port))


@contextmanager
def listening(settings, *options, callsign="M0XYZ"):
    with background(settings, "listen", "--callsign", callsign, "--port", 0, *options) as process:
        process.port = int(eventually(lambda: re.search(r"UDP port (\d+)", process.output()))[1])
        yield process


def test_every_kind_of_datagram_reaches_the_local_archive(shared_settings):
    horus, lora, mux = (unique("SKY") for _ in range(3))
    now = f"{datetime.now(UTC):%T}"
    first, relayed, garbled = (sentence(f"{lora},{n},{now},51.5,-0.1,{n}") for n in (1, 2, 3))
    strings = {"time_string": now, "latitude": "1.5", "longitude": "2.5", "altitude": "30"}
    with listening(shared_settings) as listen:
        send(
            listen.port,
            *('{"type": "GPS"}', "{", "\udcff", "GATEWAY:HOST=pi", f"TELEMETRY,{now},1,2,3\n"),
            summary("UNKNOWN_PAYLOAD_ID"),
            f"$$${first}%{relayed[1:]}{garbled.replace('51.5', '11.5')}",
            json.dumps({"type": "PAYLOAD_TELEMETRY", "callsign": mux} | strings),
            summary(horus, batt_voltage=3.0, ext_temperature=-1, snr=7.5, frequency=434.2),
        )
        [row] = eventually(lambda: readings(shared_settings, horus))
        assert "update its payload list" in listen.output()
    fields = {"batt": 3, "ext_temperature": -1}
    assert row["value"][:6] == [51.5, -0.125, 1200, ["M0XYZ"], [[7.5, None, 434_200_000]], fields]
    assert [row["value"][2] for row in readings(shared_settings, lora)] == [1, 2]
    assert [row["value"][:3] for row in readings(shared_settings, mux)] == [[1.5, 2.5, 30]]
    assert readings(shared_settings, "UNKNOWN_PAYLOAD_ID") == []


def test_what_is_heard_out_of_reach_outlives_a_kill(shared_settings, tmp_path):
    payload, port = unique("SKY"), free_port()
    name, theirs = account(shared_settings, "listener")
    password = archive_http(theirs).auth[1]
    to = ("--to", f"http://{name}:{password}@127.0.0.1:{port}/")
    receiver = replace(shared_settings, home=tmp_path, couchdb_urls=())
    now = datetime.now(UTC).replace(microsecond=0)
    packet = summary(payload, time=f"{now:%T}")

    def kept():
        return sum(file.read_text().count("\n") for file in tmp_path.glob("listen/*/*.jsonl"))

    with listening(receiver, *to, callsign=name) as first:
        send(first.port, packet, *(summary(payload, 100 * n) for n in range(9)))
        eventually(lambda: kept() == 10)
    with listening(receiver, *to, callsign=name) as second:
        with gateway(shared_settings, "--public", port=port) as running:
            eventually(lambda: not kept())
            record = {"payload_callsign": payload, "uploader_callsign": "WEB", "datetime": str(now)}
            place = {"lat": 51.5, "lon": -0.125, "alt": 1200, "raw": "00FF"}
            running.http.put("/amateur/telemetry", json=[record | place])
            wrong = run(
                receiver,
                "listen",
                "--callsign",
                name,
                "--port",
                0,
                "--to",
                running.url.replace("//", f"//{name}:hunter2@"),
            )
        second.terminate()
        assert second.wait() == 0
        assert password not in second.output()
    heard = {row["value"][2]: row["value"][3] for row in readings(shared_settings, payload)}
    assert heard == {100 * n: [name] for n in range(9)} | {1200: [name, "WEB"]}
    assert (wrong.returncode, "check the name and password" in wrong.stderr) == (1, True)
    assert "hunter2" not in wrong.stderr


def test_a_restart_of_couchdb_loses_nothing(own_servers):
    stack = Stack(own_servers)
    with (
        gateway(own_servers, "--public") as running,
        listening(own_servers, "--to", running.url) as far,
        listening(own_servers, callsign="NEAR") as near,
    ):

        def hear(altitudes):
            packets = [summary("SKY1", altitude) for altitude in altitudes]
            for listen in (far, near):
                send(listen.port, *packets)

        hear(range(20))
        eventually(lambda: readings(own_servers, "SKY1"))
        hear(range(20, 40))
        stack.stop_server("couchdb", kill=True)
        hear(range(40, 60))
        eventually(lambda: all("keeping what" in each.output() for each in (far, near)))
        stack.start_servers()
        hear(range(60, 80))
        eventually(lambda: sum(len(r["value"][3]) for r in readings(own_servers, "SKY1")) == 160)


def test_it_shares_its_port_as_chasemapper_does():
    with socket.socket(type=socket.SOCK_DGRAM) as other:
        for option in (socket.SO_REUSEADDR, socket.SO_REUSEPORT):
            other.setsockopt(socket.SOL_SOCKET, option, 1)
        other.bind(("127.0.0.1", 0))
        ports = Ports([other.getsockname()[1]], Senders())
        ports.close()
        assert ports.numbers == [other.getsockname()[1]]


def test_only_this_machine_is_heard_unless_another_is_named():
    cards = psutil.net_if_addrs().values()
    own = [each.address for card in cards for each in card if each.family == socket.AF_INET]
    assert all(map(Senders().admit, own))
    assert not Senders().admit("203.0.113.7")
    named = Senders([IPv4Network("203.0.113.0/28")])
    assert [named.admit("203.0.113.7"), named.admit("203.0.113.99")] == [True, False]


def test_a_datagram_from_a_sender_who_is_not_admitted_is_dropped():
    senders = Senders()
    senders.admit = lambda _: False
    ports = Ports([0], senders)
    send(ports.numbers[0], summary())
    assert ports.burst(0.2) == []
    ports.close()


@pytest.mark.parametrize(
    ("time", "heard", "right"),
    [
        ("23:59:58", "2026-03-02T00:00:01Z", "2026-03-01T23:59:58Z"),
        ("00:00:01", "2026-03-01T23:59:58Z", "2026-03-02T00:00:01Z"),
        ("12:00:00.500000Z", "2026-03-01T12:00:01Z", "2026-03-01T12:00:00.5Z"),
        (1772366400, "2026-03-01T12:00:01Z", "2026-03-01T12:00:00Z"),
    ],
)
def test_a_time_of_day_is_given_the_nearest_date(shared_settings, time, heard, right):
    payload = unique("SKY")
    datagram = summary(payload, time=time).encode()
    Archive(shared_settings).add_many(
        datagrams.messages(datagram, "A", datetime.fromisoformat(heard))
    )
    [row] = readings(shared_settings, payload)
    assert row["key"][1] == datetime.fromisoformat(right).timestamp() * 1000


@given(
    st.dictionaries(
        st.sampled_from([*json.loads(summary()), "snr", "frequency", "sentence_id", "raw", "x"]),
        st.none() | st.floats() | st.integers() | st.text() | st.just("\ud800") | st.just([]),
        max_size=2,
    )
)
def test_no_datagram_stops_it(tmp_path_factory, fields):
    datagram = json.dumps(json.loads(summary()) | fields).encode()
    try:
        messages = list(datagrams.messages(datagram, "A", datetime.now(UTC)))
    except BadRecord:
        return
    waiting = spool.Spool(tmp_path_factory.mktemp("spool"))
    waiting.add(messages)
    assert [message for batch in waiting.batches(9) for message in batch] == messages


def test_the_spool_keeps_the_unsent_the_refused_and_what_the_disk_cannot(tmp_path, monkeypatch):
    waiting = spool.Spool(tmp_path)
    waiting.add([{"n": 1}], refused=True)
    waiting.add([{"n": 2}])
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", Mock(side_effect=OSError(errno.ENOSPC, "full")))
        waiting.add([{"n": 3}])
    assert next(waiting.batches(9)) == [{"n": 2}, {"n": 3}]
    assert list(waiting.batches(1)) == [[{"n": 2}], [{"n": 3}]]
    assert list(waiting.batches(1)) == []
    assert list(spool.Spool(tmp_path).batches(9)) == [[{"n": 1}]]

"""SondeHub's route and `listen`, against `POST /messages` with the same receptions"""

import gzip
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial

import orjson
import psutil
import requests

from benchmarks import data
from benchmarks.bench import Bench, seconds
from skyloft.couch import Database, Json
from skyloft.receivers.sondehub import telemetry
from skyloft.servers.process import free_port
from skyloft.testing.scratch import scratch_databases

LIST = 100


def records(count: int) -> list[Json]:
    return [
        {
            "software_name": "horusdemodlib",
            "uploader_callsign": "M0XYZ",
            "payload_callsign": each.fields["payload"],
            "datetime": f"{each.heard:%FT%T}.000000Z",
            "lat": each.fields["latitude"],
            "lon": each.fields["longitude"],
            "alt": each.fields["altitude"],
            "sats": each.fields["satellites"],
            "snr": 7.5,
            "frequency": 434.2,
        }
        for each in data.flight(count)
    ]


def rate(method: str, url: str, items: list[Json], packed: bool = False) -> float:
    """Lists of 100, on eight connections."""
    bodies = [orjson.dumps(items[n : n + LIST]) for n in range(0, len(items), LIST)]
    bodies = [gzip.compress(body) for body in bodies] if packed else bodies
    headers = {"Content-Encoding": "gzip"} if packed else {}

    def send(body: bytes) -> None:
        reply = requests.request(method, url, data=body, headers=headers, timeout=60)
        if reply.status_code != 200 or b"refused" in reply.content:
            raise RuntimeError(f"{url} answered {reply.status_code}: {reply.text[:200]}")

    with ThreadPoolExecutor(8) as pool:
        return len(items) / seconds(lambda: list(pool.map(send, bodies)))


def messages(base: str, count: int) -> float:
    return rate("POST", f"{base}/messages", [telemetry(each) for each in records(count)])


def amateur(base: str, count: int) -> float:
    return rate("PUT", f"{base}/amateur/telemetry", records(count), packed=True)


def stations(base: str, count: int, route: str) -> float:
    """A request for each, since the route takes no lists."""

    def send(record: Json) -> None:
        callsign, place = f"{record['payload_callsign']}-{record['datetime']}", [52, 0.1, 30]
        if route == "messages":
            position = dict(zip(("latitude", "longitude", "altitude"), place, strict=True))
            both = {"LISTENER_INFO": {"radio": "SDR"}, "LISTENER_TELEM": position}
            body = [{"type": type, "callsign": callsign, "data": both[type]} for type in both]
            requests.post(f"{base}/messages", json=body, timeout=60).raise_for_status()
        else:
            station = {"callsign": callsign, "position": place, "radio": "SDR"}
            fields = {f"uploader_{name}": value for name, value in station.items()}
            requests.put(f"{base}/amateur/listeners", json=fields, timeout=60).raise_for_status()

    sent = records(count)
    with ThreadPoolExecutor(8) as pool:
        return count / seconds(lambda: list(pool.map(send, sent)))


def datagram(record: Json) -> bytes:
    names = {"callsign": "payload_callsign", "latitude": "lat", "longitude": "lon"}
    names |= {"altitude": "alt", "sats": "sats", "snr": "snr", "frequency": "frequency"}
    packet = {ours: record[theirs] for ours, theirs in names.items()}
    return orjson.dumps(packet | {"type": "PAYLOAD_SUMMARY", "time": f"{datetime.now(UTC):%T}"})


def heard(database: Database, port: int, count: int) -> float:
    """From the first datagram until the last is stored. They are paced, as UDP has no brake."""
    datagrams = [datagram(each) for each in records(count)]
    target = database.request("GET")["doc_count"] + count
    started = time.perf_counter()
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for number, each in enumerate(datagrams, 1):
            sender.sendto(each, ("127.0.0.1", port))
            if number % LIST == 0:
                time.sleep(0.01)
    while missing := target - database.request("GET")["doc_count"]:
        if time.perf_counter() - started > 10 + count / 200:
            raise RuntimeError(f"{missing} datagrams were not stored")
        time.sleep(0.02)
    return count / (time.perf_counter() - started)


def child(command: str) -> psutil.Process:
    children = psutil.Process().children(recursive=True)
    return next(c for c in children if c.status() != "zombie" and command in c.cmdline())


def run(bench: Bench) -> None:
    count, port = 500 * bench.scale, free_port()
    with scratch_databases(bench.servers) as settings, bench.gateway(settings) as base:
        database = Database(settings.couch(), settings.archive_db)
        plain = partial(messages, base, count)
        plain()
        work = f"`PUT /amateur/telemetry`, {count:,} in gzipped lists of {LIST}"
        bench.compare(work, partial(amateur, base, count), plain, "0.7x")
        bench.compare(
            f"`PUT /amateur/listeners`, {count // 10:,} stations",
            partial(stations, base, count // 10, "listeners"),
            partial(stations, base, count // 10, "messages"),
            "0.7x",
        )
        bench.report(
            "The gateway's memory after that", child("serve").memory_info().rss / 1e6, "MB"
        )
        options = ("--callsign", "M0XYZ", "--port", str(port), "--to", base)
        with bench.service(settings, "listen", *options) as process:
            listen = child("listen")
            process.wait_until(lambda: bool(listen.net_connections("udp")))
            work = f"`listen --to`, {count:,} datagrams"
            bench.compare(work, partial(heard, database, port, count), plain, "0.7x")
            bench.report("Its memory after that", listen.memory_info().rss / 1e6, "MB")

"""The tracker page, in headless Chromium on the same machine"""

import asyncio
import secrets
import shutil
import statistics
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

import aiohttp
import requests
from playwright.sync_api import Browser, Request, sync_playwright

from benchmarks import data, load
from benchmarks.bench import Bench, fill
from skyloft.flights.archive import Archive
from skyloft.operations.deploying import deploy
from skyloft.settings import Settings

_DRAWN = "document.querySelector('path.track') && document.querySelector('.mark.event')"


def first_view(browser: Browser, url: str) -> tuple[float, float]:
    """With an empty cache: the seconds until the track and its markers show, and the kB fetched."""
    with browser.new_page() as page:
        finished: list[Request] = []
        page.on("requestfinished", lambda request: finished.append(request))
        page.goto(url, wait_until="commit")
        drawn = page.wait_for_function(f"() => {_DRAWN} && performance.now()", timeout=120_000)
        page.locator("#field-chart canvas").wait_for(timeout=120_000)
        page.locator(".leaflet-tile-loaded").first.wait_for()
        page.wait_for_timeout(300)
        size = sum(
            r.sizes()["responseBodySize"] + r.sizes()["responseHeadersSize"] for r in finished
        )
        return drawn.json_value() / 1000, (size + opening_size(url)) / 1000


def opening_size(url: str) -> int:
    """The bytes that the live connection begins with, which never counts as finished."""
    with requests.get(f"{url}/api/events", stream=True, timeout=10) as reply:
        unpacker, text, size = zlib.decompressobj(31), b"", 0
        for piece in reply.raw.stream(decode_content=False):
            size, text = size + len(piece), text + unpacker.decompress(piece)
            if b'{"flight":' in text and b'{"field":' in text:
                break
    return size


def delay(browser: Browser, url: str, archive: Archive, sentences: list[data.Sentence]) -> float:
    """From uploading a sentence until it shows on an open page."""
    with browser.new_page() as page:
        page.goto(url)
        page.locator("#field-chart canvas").wait_for()
        delays = []
        for sentence in sentences:
            page.wait_for_timeout(1000)
            started = time.perf_counter()
            archive.add(sentence.message(0))
            page.wait_for_function(f"() => document.querySelector('[data-key=\"{sentence.id}\"]')")
            delays.append(time.perf_counter() - started)
    return statistics.median(delays)


@contextmanager
def viewers(url: str, payload: str, count: int) -> Iterator[None]:
    """Connections that read the live events, as open pages do."""
    connected, stop = threading.Semaphore(0), threading.Event()

    async def watch(session: aiohttp.ClientSession) -> None:
        async with session.get(f"{url}/api/events?payload={payload}") as reply:
            await reply.content.readany()
            connected.release()
            while not stop.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(reply.content.readany(), 1)

    async def watch_all() -> None:
        unlimited = aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(connector=unlimited, auto_decompress=False) as session:
            await asyncio.gather(*(watch(session) for _ in range(count)))

    thread = threading.Thread(target=asyncio.run, args=[watch_all()])
    thread.start()
    try:
        for _ in range(count):
            connected.acquire()
        yield
    finally:
        stop.set()
        thread.join()


def upload_rate(bench: Bench, settings: Settings, watching: int) -> float:
    """On a new gateway, since one that has had viewers goes on following the archive."""
    payload = f"WATCHED{secrets.token_hex(3)}"
    jobs = [[load.upload(sentence)] for sentence in data.flight(1_600, payload)]
    with bench.gateway(settings) as url, viewers(url, payload, watching):
        load.send(f"{url}/habitat", jobs[:100], 32)
        return load.send(f"{url}/habitat", jobs[100:], 32).rate


def run(bench: Bench) -> None:
    count = 10_000 * bench.scale
    sentences = list(data.flight(count + 3, "T"))
    with bench.databases() as settings, Archive(settings) as archive:
        fill(archive.database, (sentence.document(1) for sentence in sentences[:count]))
        deploy(settings)
        bench.settle()
        if chromium := shutil.which("chromium"):
            with bench.gateway(settings) as url, sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=chromium)
                browser.new_page().goto(f"{url}/sign-in")
                (cold, _), *views = (first_view(browser, url) for _ in range(4))
                warm, size = map(statistics.median, zip(*views, strict=True))
                late = delay(browser, url, archive, sentences[count:])
            work = f"{count:,} points on the map with their markers"
            aim = "under 0.6" if bench.scale == 1 else "under 1.2"
            bench.report(f"{work}, for a gateway's first viewer", cold, "s", aim)
            bench.report(f"{work}, for the next", warm, "s", aim)
            bench.report(f"The first view of {count:,} points", size, "kB", "under 500")
            bench.report(f"A new sentence after {count:,} shows", late, "s", "under 1")
        if bench.scale == 1:
            watched, alone = (partial(upload_rate, bench, settings, n) for n in (100, 0))
            bench.compare("Uploads with 100 viewers, against none", watched, alone, "0.9x")

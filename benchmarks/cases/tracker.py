"""The tracker page, in headless Chromium on the same machine"""

import asyncio
import shutil
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

import aiohttp
from playwright.sync_api import Browser, sync_playwright

from benchmarks import data
from benchmarks.bench import Bench, fill
from benchmarks.cases.gateway import together
from skyloft.flights.archive import Archive
from skyloft.operations.deploying import deploy


def first_drawing(browser: Browser, url: str, peak: int) -> tuple[float, float]:
    """From opening the page with an empty cache, until the track shows, and until the whole map."""
    with browser.new_page() as page:
        started = time.perf_counter()
        page.goto(url, wait_until="commit")
        page.locator("#outline polyline[points*=','], #map .js-line").first.wait_for()
        outlined = time.perf_counter() - started
        if f"{peak:,} m" not in page.locator("#figures").inner_text():
            raise RuntimeError("the first drawing lacks the peak")
        page.locator("#map .js-line").wait_for(state="attached")
        whole = time.perf_counter() - started
        page.locator("#field .js-line").wait_for(state="attached", timeout=120_000)
    return outlined, whole


@contextmanager
def viewers(url: str, count: int) -> Iterator[None]:
    """Connections that read the live events, as open pages do."""
    connected, stop = threading.Semaphore(0), threading.Event()

    async def watch(session: aiohttp.ClientSession) -> None:
        async with session.get(f"{url}/api/events") as reply:
            await reply.content.readany()
            connected.release()
            while not stop.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(reply.content.readany(), 1)

    async def watch_all() -> None:
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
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


def watched(url: str, uploads: int) -> float:
    with viewers(url, 100):
        return together(f"{url}/habitat", uploads, 1)


def run(bench: Bench) -> None:
    count = 10_000 * bench.scale
    docs = [sentence.document(3) for sentence in data.flight(count, "T")]
    peak = max(doc["data"]["altitude"] for doc in docs)
    with bench.databases() as settings, Archive(settings) as archive:
        fill(archive.database, docs)
        deploy(settings)
        archive.count("T")
        with bench.gateway(settings) as url:
            if chromium := shutil.which("chromium"):
                with sync_playwright() as playwright:
                    browser = playwright.chromium.launch(executable_path=chromium)
                    times = [first_drawing(browser, url, peak) for _ in range(3)]
                outlined, whole = map(statistics.median, zip(*times, strict=True))
                work = f"First drawing of {count:,} points"
                bench.report(f"{work}: the track's outline and its peak", outlined, "s", "under 2")
                bench.report(f"{work}: the map with markers, once Plotly has started", whole, "s")
            uploads = 600 * bench.scale
            alone = partial(together, f"{url}/habitat", uploads, 1)
            bench.compare(
                f"{uploads:,} uploads with 100 viewers, against none",
                partial(watched, url, uploads),
                alone,
            )

"""The tracker page in real Chromium."""

import os
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect, sync_playwright

from skyloft.servers.process import free_port
from tests.support import account, archive_http, fly, info, position, received, sentence, telem
from tests.web.running import gateway

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"),
    reason="no Chromium on PATH, so the page is not tested",
)
START = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=10)
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    """A page that may reach only loopback, and that has to end with no script error."""
    page = browser.new_page()
    page.requests, errors = [], []
    page.route(lambda url: "127.0.0.1" not in url, lambda route: route.abort())
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert errors == []
    assert all("127.0.0.1" in url for url in page.requests)


def trace(page, name, points):
    """A trace of the map, once it has this many points."""
    find = f"document.getElementById('map').data?.find((trace) => trace.name === '{name}')"
    for _ in range(400):
        if (found := page.evaluate(f"() => {find}")) and len(found["x"]) == points:
            return found
        page.wait_for_timeout(50)
    pytest.fail(f"the {name} trace is {found}")


def test_from_an_empty_archive_to_a_live_flight_and_a_lost_connection(settings, archive, page):
    port = free_port()
    with gateway(settings, "--public", port=port) as running:
        page.goto(running.url)
        expect(page.locator("#empty")).to_contain_text(f"curl {running.url}/messages")
        texts = fly(archive, "T", START, [100, 150, 200])
        trace(page, "track", 3)
        expect(page.locator("#payloads")).to_contain_text("200 m · ↑ 5.0 m/s")
        expect(page.locator("#listeners")).to_contain_text("M0XYZ3100%")

        page.wait_for_timeout(1000)
        page.requests.clear()
        newest = sentence(f"T,3,{START + timedelta(seconds=30):%H:%M:%S},51.6,0.2,250")
        messages = [received(newest), received(texts[2], "B"), position("CAR", chase=True)]
        running.http.post("/messages", json=messages)
        expect(page.locator("#sentences li").first).to_contain_text(newest.strip())
        expect(page.locator("#sentences li").nth(1)).to_contain_text("heard by M0XYZ, B")
        expect(page.locator("#listeners")).to_contain_text("B125%")
        assert trace(page, "chase cars", 1)["text"] == ["CAR"]
        archive.add(telem(newest, None, battery=3.7))
        expect(page.locator("#fields")).to_have_value("battery")
        assert page.requests == []

        with page.expect_download() as download:
            page.get_by_role("link", name="GPX").click()
        assert download.value.path().read_text().count("<trkpt") == 4
    expect(page.locator("#connection")).to_contain_text("Connection lost")
    archive.add(received(sentence(f"T,4,{START + timedelta(seconds=40):%H:%M:%S},51.7,0.2,300")))
    with gateway(settings, "--public", port=port):
        expect(page.locator("#connection")).to_have_text("Live")
        trace(page, "track", 5)


def test_flights_are_apart_have_links_and_cross_the_180th_meridian(settings, archive, page):
    longitudes = [179.0, 179.8, -179.6, -179.0]
    fly(archive, "T", START - timedelta(days=9), [100, 30000, 9000, 50], longitudes=longitudes)
    fly(archive, "T", START, [100, 200])
    tiles = "/static/none-{z}-{x}-{y}.png"
    with gateway(replace(settings, tile_url=tiles), "--public") as running:
        page.goto(running.url)
        trace(page, "track", 2)
        page.locator("#flights").select_option(index=0)
        assert trace(page, "track", 4)["x"] == [179.0, 179.8, 180.4, 181.0]
        assert trace(page, "burst", 1)["x"] == [179.8]
        page.set_viewport_size({"width": 360, "height": 700})
        page.goto(page.locator("#share").get_attribute("href"))
        trace(page, "track", 4)
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360
        scale = page.locator("#scale").inner_text()
        page.get_by_role("button", name="Zoom in").click()
        expect(page.locator("#scale")).not_to_have_text(scale)
    assert any("/static/none-" in url for url in page.requests)


def test_markup_stays_text_and_the_page_needs_an_account(settings, archive, page):
    markup = '<img src=x onerror="throw 1"><a href="/x">&amp;</a>'
    [text] = fly(archive, markup, START, [100], callsign=markup)
    archive.add_many(
        [telem(text, None, **{markup: 1}), position(markup), info(markup, radio=markup)]
    )
    name, password = archive_http(account(settings, "viewer")[1]).auth
    with gateway(settings) as running:
        paths = ["/", "/static/main.js", "/api/payloads", "/api/events", "/export?payload=T"]
        assert {running.http.get(path).status_code for path in paths} == {401}
        page.goto(running.url.replace("://", f"://{name}:{password}@"))
        for part in ("#name", "#payloads", "#sentences", "#listeners", "#fields"):
            expect(page.locator(part)).to_contain_text(markup)
        expect(page.locator("#map")).to_contain_text(markup[:24])
        assert page.locator("img, #map a").count() == 0
        assert password not in page.locator("#share").get_attribute("href")

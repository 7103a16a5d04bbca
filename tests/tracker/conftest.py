"""Real Chromium, on pages that a real gateway serves."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from skyloft import Archive
from tests.tracker.support import DESKTOP, FIELD_HOST
from tests.web.running import gateway

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    """It can resolve no name but the one that stands for a launch field's plain HTTP."""
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("no Chromium on PATH, so the page is not tested")
    rules = f"--host-resolver-rules=MAP {FIELD_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=[rules, "--no-proxy-server"]
        )


@pytest.fixture
def visit(browser):
    """Opens pages, which have to end with no script error and no request to another machine."""
    contexts, errors, hosts = [], [], set()

    def visit(url, device=DESKTOP, prepare=lambda page: None, **options):
        contexts.append(browser.new_context(**device, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        prepare(page)
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert errors == []
    assert hosts <= {"127.0.0.1", FIELD_HOST, None}


@pytest.fixture(scope="module")
def archive(shared_settings):
    with Archive(shared_settings) as archive:
        yield archive


@pytest.fixture(scope="module")
def public(shared_settings):
    with gateway(shared_settings, "--public") as running:
        yield running
        assert "Traceback" not in running.output()

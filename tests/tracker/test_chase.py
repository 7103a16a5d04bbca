"""Chase mode, on a phone."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.proxy import Proxy
from tests.support import eventually
from tests.tracker.support import CLIPBOARD, FIELD_HOST, PHONE, clipboard, launch, now

ANDROID = "Mozilla/5.0 (Linux; Android 14) Chrome/130.0 Mobile"


@pytest.fixture(scope="module")
def last(archive):
    launch(archive, "FALL", now() - timedelta(minutes=10))
    return archive.flight("FALL").last


def test_distance_bearing_and_time_left_under_one_thumb(last, archive, public, visit):
    south = {"latitude": last.latitude - 0.1, "longitude": last.longitude}
    options = {"permissions": ["geolocation", *CLIPBOARD], "geolocation": south}
    page = visit(public.url, PHONE, user_agent=ANDROID, **options)
    page.get_by_role("link", name="Chase").tap()
    payload, landing = page.get_by_label("To the payload"), page.get_by_label("To the landing")
    expect(payload).to_contain_text("11.1 km0° N")
    expect(landing).to_contain_text(re.compile(r"km\d+° [NESW]+\d+ min left"))
    expect(page.locator(".mark.own")).to_be_in_viewport()
    for control in page.locator("#chase :is(a, button)").all():
        box = control.bounding_box()
        assert box["height"] >= 44 and 844 / 2 < box["y"] <= 844 - box["height"]

    predicted = archive.predict("FALL")
    place = f"{predicted.latitude:.5f},{predicted.longitude:.5f}"
    expect(landing.get_by_role("link")).to_have_attribute("href", f"geo:{place}?q={place}")
    landing.get_by_role("button", name="Copy").tap()
    expect(page.locator("#toast")).to_have_text("Position copied")
    assert clipboard(page).replace(" ", "") == place

    page.context.set_geolocation({"latitude": last.latitude, "longitude": last.longitude + 0.1})
    expect(payload).to_contain_text("270° W")
    assert [listener.callsign for listener in archive.listeners()] == ["BASE"]
    page.get_by_label("Your chase car's callsign").fill("VAN")
    page.get_by_role("button", name="Share position").tap()
    expect(page.locator("#whereabouts")).to_contain_text("Others see you as VAN")
    expect(page.locator(".mark.car")).to_have_attribute("title", "VAN")


def test_plain_http_says_why_there_is_no_position_and_still_copies(last, public, visit):
    url = public.url.replace("127.0.0.1", FIELD_HOST)
    page = visit(f"{url}/?payload=FALL&view=chase", PHONE)
    expect(page.locator("#whereabouts")).to_contain_text("not on HTTPS")
    page.get_by_label("To the payload").get_by_role("button", name="Copy").tap()
    expect(page.locator("#toast")).to_have_text("Position copied")
    page.context.grant_permissions(CLIPBOARD)
    page.goto(f"{public.url}/sign-in")
    assert clipboard(page) == f"{last.latitude:.5f}, {last.longitude:.5f}"


def test_the_last_position_and_prediction_outlast_the_connection_and_a_reload(last, public, visit):
    with Proxy(public.url) as network:
        page = visit(f"{network.url}/?payload=FALL&view=chase", PHONE)
        expect(page.get_by_label("To the landing")).to_contain_text("min left")
        eventually(lambda: page.evaluate("async () => Boolean(await caches.match('/'))"))
    for step in (lambda: None, page.reload):
        step()
        expect(page.locator("#connection")).to_have_text("Connection lost")
        expect(page.get_by_label("To the payload")).to_contain_text(f"{last.latitude:.5f}")
        expect(page.get_by_label("To the landing")).to_contain_text("min left")
        expect(page.locator("path.landing-circle")).to_be_visible()

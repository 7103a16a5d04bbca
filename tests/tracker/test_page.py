"""The tracker page: its map, its flights, and staying truthful as things change."""

import re
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.proxy import Proxy
from tests.support import eventually, fly, info, position, received, sentence, telem
from tests.tracker.support import (
    CLIPBOARD,
    DESKTOP,
    PHONE,
    clipboard,
    launch,
    middle,
    now,
    overlapping,
    store,
)
from tests.web.running import gateway

MINUTE = timedelta(minutes=1)
LONG_AGO = datetime(2024, 6, 1, 12, tzinfo=UTC)
SCREENS = pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])


@pytest.fixture(scope="module")
def day(archive):
    """FALL is descending and RISE ascending. FALL also flew long ago, heard by others."""

    def at(message, time):
        return message | {"time_created": time}

    archive.configurations.set("FALL", "temperature:°C,battery:V")
    old, _ = launch(archive, "FALL", LONG_AGO, "OLDTIMER")
    _, to_come = launch(archive, "FALL", now() - 8 * MINUTE)
    launch(archive, "RISE", now() + 40 * MINUTE, latitude=52.6)
    archive.name_flight("FALL", 1, "Maiden voyage")
    landed = old.landing
    store(
        archive,
        at(position("BASE", 52.0, -0.5), LONG_AGO - 300 * MINUTE),
        at(position("OLDTIMER", 52.4, 0.3), LONG_AGO - 300 * MINUTE),
        at(position("CAR", landed.latitude, landed.longitude, chase=True), landed.time),
        at(position("CAR", 51.0, -2.0, chase=True), landed.time + 240 * MINUTE),
        at(position("CAR", 52.3, 0.4, chase=True), now() - MINUTE),
    )
    return SimpleNamespace(old=old, to_come=to_come)


def mark(page, title):
    return page.locator(f".mark[title^='{title}']")


@SCREENS
def test_all_in_the_air_share_a_map_that_needs_no_internet(day, public, visit, device):
    page = visit(public.url, device)
    expect(page.get_by_role("status").first).to_have_text("Live")
    for title in ("FALL ·", "RISE ·", "Burst", "CAR"):
        expect(mark(page, title)).to_be_in_viewport()
    expect(mark(page, "Lands")).to_have_count(2)
    expect(page.locator("path.forecast")).to_have_count(2)
    expect(page.locator("path.landing-circle")).to_have_count(2)
    expect(page.locator(".label.city").first).to_be_visible()
    strokes = "(all) => all.map((path) => getComputedStyle(path).stroke)"
    assert len(set(page.eval_on_selector_all("path.track", strokes))) == 2
    assert overlapping(page, ".label") == []
    assert page.locator("#map").bounding_box() == {"x": 0, "y": 0, **device["viewport"]}
    fetched = "() => performance.getEntries().reduce((sum, e) => sum + (e.transferSize ?? 0), 0)"
    assert 200_000 < page.evaluate(fetched) < 450_000


def test_a_flights_figures_charts_and_the_viewers_choices(day, archive, public, visit):
    page = visit(f"{public.url}/?payload=FALL", timezone_id="Asia/Tokyo", color_scheme="dark")
    flight = archive.flight("FALL")
    expect(page.locator("#phase")).to_have_text("Descending")
    expect(page.locator("#events")).to_contain_text(f"Lift-off{flight.launch.time:%T}")
    expect(page.locator("#events")).to_contain_text(
        f"{flight.burst.altitude:,.0f} mLanding\N{EN DASH}"
    )
    expect(page.locator("#prediction")).to_contain_text(f"{archive.predict('FALL').time:%H:%M} UTC")
    expect(page.locator("#listeners")).to_have_text(
        re.compile(rf"BASE{flight.points}12.5 dB\d.* km")
    )

    expect(page.locator("#field-chart small")).to_have_text("°C")
    page.locator("#altitude-chart .u-over").hover()
    expect(page.locator("path.cursor")).to_be_visible()
    expect(page.locator("#field-chart figcaption")).to_contain_text("°C at ")
    page.mouse.move(*middle(mark(page, "Burst")))
    expect(page.locator("#altitude-chart figcaption")).to_contain_text(
        re.compile(r"(29|30),\d+ m at")
    )

    page.get_by_role("button", name="Follow").click()
    clear = pytest.approx(middle(page.locator("#clear")), abs=2)
    assert middle(mark(page, "FALL ·")) == clear

    expect(page.locator("#side")).to_have_css("background-color", "rgb(18, 27, 43)")
    page.get_by_role("button", name="Settings").click()
    for choice in ("Feet", "Local time", "Light"):
        page.get_by_role("radio", name=choice).check()
    expect(page.locator(".leaflet-outlines-pane .leaflet-tile-loaded").first).to_be_visible()
    page.reload()
    expect(page.locator("#figures")).to_contain_text(f"{flight.last.altitude / 0.3048:,.0f} ft")
    expect(page.locator("#events")).to_contain_text(f"{flight.launch.time + 540 * MINUTE:%T}")
    expect(page.locator("#altitude-chart small")).to_have_text("ft")
    expect(page.locator("#side")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_past_flight_is_found_replayed_and_shown_as_it_was(day, public, visit):
    page = visit(public.url)
    page.get_by_role("button", name="Flights").click()
    page.get_by_label("Name", exact=True).fill("no such")
    expect(page.locator("#search-count")).to_have_text("No flight matches.")
    page.get_by_label("Name", exact=True).fill("fall")
    expect(page.locator("#found a")).to_have_count(2)
    page.get_by_label("Date").fill("2024-06-01")
    expect(page.locator("#found a")).to_have_count(1)
    page.locator("#found a").press("Enter")
    expect(page.locator("#name")).to_have_text("Maiden voyage")
    expect(page.locator("#phase")).to_have_text("Landed")
    expect(page.locator(".mark.station")).to_have_attribute("title", "OLDTIMER")
    expect(page.locator(".mark.payload")).to_have_count(1)
    assert middle(mark(page, "CAR")) == pytest.approx(middle(mark(page, "Landing")), abs=2)

    page.get_by_role("slider").fill("400")
    expect(page.locator("#phase")).to_have_text("Ascending")
    expect(page.locator("#prediction")).to_contain_text("If it bursts at 30,000 m")
    expect(mark(page, "Burst ")).to_have_count(0)
    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_role("slider")).not_to_have_value("400")
    page.get_by_role("button", name="Latest").click()
    expect(page.locator("#phase")).to_have_text("Landed")


def test_links_say_what_is_shown_and_back_undoes_a_choice(day, public, visit):
    page = visit(public.url, permissions=CLIPBOARD)
    expect(page.locator("#phase")).to_be_visible()
    first = page.locator("#name").inner_text()
    other = page.locator("#payloads a", has_text={"FALL": "RISE", "RISE": "FALL"}[first])
    other.press("Enter")
    expect(other).to_have_attribute("aria-current", "true")
    expect(page.locator("#phase")).to_be_visible()
    expect(other).to_be_focused()
    page.go_back()
    expect(page.locator("#name")).to_have_text(first)

    # A time within the flight, as links once had.
    page.goto(f"{public.url}/?payload=FALL&flight={day.old.launch.time - 10 * MINUTE:%FT%TZ}")
    expect(page.locator("#name")).to_have_text("Maiden voyage")
    page.get_by_label("Field to chart").select_option("battery")
    expect(page.locator("#field-chart small")).to_have_text("V")
    page.get_by_role("button", name="Copy link").click()
    expect(page.locator("#toast")).to_have_text("Link copied")
    page.goto(clipboard(page))
    expect(page.locator("#name")).to_have_text("Maiden voyage")
    expect(page.locator("#field-chart small")).to_have_text("V")

    with page.expect_download() as download:
        page.get_by_role("link", name="GPX").click()
    assert re.fullmatch(r"FALL.*2024-?06-?01.*\.gpx", download.value.suggested_filename)
    page.route("**/export?*", lambda route: route.continue_(url=f"{public.url}/export?payload=NO"))
    page.get_by_role("link", name="CSV").click()
    expect(page.locator("#toast")).to_contain_text("The download failed: ")
    page.unroute("**/export?*")

    page.goto(f"{public.url}/?payload=FALL&flight=2023-01-01T00:00:00Z")
    expect(page.locator("#notice")).to_contain_text("There is no flight")
    expect(page.locator("#figures")).to_be_hidden()
    page.goto(f"{public.url}/export?payload=FALL&format=pdf")
    expect(page.get_by_role("alert")).to_contain_text("Format must be one of")


def test_nothing_stands_under_another_name_while_a_request_fails(day, public, visit):
    page = visit(f"{public.url}/?payload=FALL")
    expect(page.locator("#field-chart canvas")).to_be_visible()
    page.route("**/api/events?*", lambda route: route.abort())
    page.get_by_label("Field to chart").select_option("battery")
    expect(page.locator("#connection")).to_have_text("Connection lost")
    expect(page.locator("#field-chart canvas")).to_have_count(0)
    page.locator("#payloads a", has_text="RISE").click()
    expect(page.locator("#name")).to_have_text("RISE")
    for part in ("#figures", "#dock", "#others"):
        expect(page.locator(part)).to_be_hidden()
    page.unroute("**/api/events?*")
    expect(page.locator("#phase")).to_have_text("Ascending")


def test_a_swallowed_connection_is_noticed_and_made_again(day, archive, public, visit):
    with Proxy(public.url) as network:
        page = visit(f"{network.url}/?payload=FALL", prepare=lambda page: page.clock.install())
        expect(page.locator("#connection")).to_have_text("Live")
        expect(page.locator("#field-chart canvas")).to_be_visible()
        network.silence()
        store(archive, day.to_come.pop(0))
        page.clock.fast_forward(8_000)
        expect(page.locator("#connection")).to_have_text("Connection lost")
        # The browser may try each of its other connections, which have been swallowed too.
        eventually(
            lambda: (
                page.clock.fast_forward(8_000)
                or page.wait_for_timeout(300)
                or page.locator("#connection").inner_text() == "Live"
            )
        )
        altitude = archive.flight("FALL").last.altitude
        expect(page.locator("#figures")).to_contain_text(f"{altitude:,.0f} m")
        expect(page.locator("#connection")).to_have_text("Live")


def test_live_changes_keep_the_selection_and_withdrawn_points_go(day, archive, public, visit):
    start = now() - 10 * MINUTE
    texts = fly(archive, "LIVE", start, [1000, 1050, 1100])
    page = visit(f"{public.url}/?payload=LIVE")
    page.locator("#sentences code").first.select_text()
    [newest] = fly(archive, "LIVE", start + MINUTE / 2, [1150], longitudes=[0.003])
    expect(page.locator("#figures")).to_contain_text("Altitude1,150 m")
    assert page.evaluate("() => String(getSelection())") == texts[-1].strip()

    store(archive, telem(texts[1], None, rare=7))
    expect(page.locator("#fields")).to_have_value("rare")
    archive.hide("LIVE", start + MINUTE / 2)
    expect(page.locator("#figures")).to_contain_text("Altitude1,100 m")
    expect(page.locator("#sentences")).not_to_contain_text(newest.strip())
    archive.purge(payload="LIVE")
    expect(page.locator("#notice")).to_contain_text("Nothing has been heard from LIVE")
    expect(mark(page, "LIVE")).to_have_count(0)


def test_a_late_or_empty_position_does_not_move_a_chase_car(day, archive, public, visit):
    page = visit(f"{public.url}/?payload=RISE")
    expect(page.locator("#field-chart canvas")).to_be_visible()
    store(
        archive,
        position("CAR", 52.0, 0.0, chase=True) | {"time_created": now() - 5 * MINUTE},
        position("CAR", 0, 0, chase=True),
        position("TWIN", 52.3, 0.4, chase=True),
    )
    expect(mark(page, "TWIN")).to_have_count(1)
    assert middle(mark(page, "CAR")) == middle(mark(page, "TWIN"))


def test_a_payload_with_no_fix_says_so(archive, public, visit):
    def no_fix(count, time):
        text = sentence(f"BLIND,{count},{time:%T},0.0,0.0,0,21.5")
        return received(text, "EAR", time_created=time, metadata={"snr": 4})

    store(archive, no_fix(1, now() - 3 * MINUTE))
    page = visit(f"{public.url}/?payload=BLIND", PHONE)
    expect(page.locator("#notice")).to_contain_text("no GPS fix. It has not sent a position.")
    expect(page.locator("#listeners")).to_contain_text("EAR14 dB")
    expect(page.locator("#sensors")).to_contain_text("21.5")
    fly(archive, "BLIND", now() - 2 * MINUTE, [20, 20])
    expect(page.locator("#notice")).to_be_hidden()
    store(archive, no_fix(9, now()))
    expect(page.locator("#notice")).to_contain_text("no GPS fix. Its last position is from")


def test_markup_stays_text(archive, public, visit):
    markup = '<img src=x onerror="throw 1"><a href="/x">&amp;</a>'
    [text] = fly(archive, markup, now(), [100], callsign=markup)
    store(archive, telem(text, None, **{markup: 1}), position(markup, 51.5, 0.01), info(markup))
    fly(archive, "__proto__", now(), [100])
    page = visit(public.url)
    page.locator("#payloads a", has_text="<img").click()
    for part in ("#name", "#payloads", "#sentences", "#listeners", "#fields", "#map"):
        expect(page.locator(part)).to_contain_text(markup)
    expect(page.locator("#payloads")).to_contain_text("__proto__")
    assert page.locator("img[src=x], a[href='/x']").count() == 0
    archive.hide(markup)


def test_a_track_crosses_the_180th_meridian_in_one_piece(archive, public, visit):
    longitudes = [179.8, 179.9, -179.95, -179.9]
    fly(archive, "PACIFIC", LONG_AGO, [12_000] * 4, step=600, longitudes=longitudes)
    page = visit(f"{public.url}/?payload=PACIFIC")
    expect(page.locator("#name")).to_have_text("PACIFIC")
    expect(page.locator(".leaflet-control-scale")).to_have_text(re.compile(r"^\d km$"))


@SCREENS
def test_the_last_of_thirty_payloads_can_be_chosen(archive, public, visit, device):
    texts = (sentence(f"Z{n:02},1,{now() - MINUTE:%T},52.{n:02},0.5,100") for n in range(30))
    store(archive, *(received(text) for text in texts))
    page = visit(public.url, device)
    expect(mark(page, "Z29")).to_have_count(1)
    expect(page.locator(".label.payload").first).to_be_visible()
    assert overlapping(page, ".label") == []
    page.locator("#payloads a", has_text="Z29").click()
    expect(page.locator("#name")).to_have_text("Z29")
    for part in (page.locator("#figures dd").first, mark(page, "Z29")):
        expect(part).to_be_in_viewport()


def test_the_empty_pages_sample_works_and_is_not_in_the_future(settings, skyloft_archive, visit):
    with gateway(settings, "--public") as running:
        page = visit(running.url)
        expect(page.locator("#sample")).to_contain_text(f"curl {running.url}/messages -d '")
        sample = page.locator("#sample").inner_text().split("'")[1]
        assert running.http.post("/messages", data=sample).status_code == 201
        expect(page.locator("#name")).to_have_text("TEST")
        assert now() - 2 * MINUTE < skyloft_archive.flight("TEST").end <= now()
        fly(skyloft_archive, "TOMORROW", now() + 600 * MINUTE, [100])
        page.reload()
        expect(page.locator("#name")).to_have_text("TEST")
        # The front page moves on when its payload leaves the air.
        fly(skyloft_archive, "NEXT", now(), [100])
        skyloft_archive.hide("TEST")
        expect(page.locator("#name")).to_have_text("NEXT")

"""An archive for accounts only: signing in and out, admins, and streets behind a password."""

import base64
import threading
from dataclasses import replace
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from skyloft.accounts import Accounts
from tests.support import Http, account, archive_http, fly, info
from tests.tracker.support import FIELD_HOST, PHONE, PICTURE, launch, now, sign_in
from tests.web.running import gateway


class Streets(BaseHTTPRequestHandler):
    def do_GET(self):
        right = (
            self.headers["Authorization"] == f"Basic {base64.b64encode(b'maps:hunter2').decode()}"
        )
        there = right and not self.path.startswith("/0/")
        self.send_response(200 if there else 401)
        self.send_header("Content-Type", "image/png" if there else "text/plain")
        self.end_headers()
        self.wfile.write(PICTURE if there else b"maps:hunter2 may not")

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def private(shared_settings, archive):
    launch(archive, "T", now() - timedelta(minutes=10))
    with ThreadingHTTPServer(("127.0.0.1", 0), Streets) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        url = f"http://maps:hunter2@127.0.0.1:{server.server_port}/{{z}}/{{x}}/{{y}}.png"
        with gateway(replace(shared_settings, tile_url=url)) as running:
            yield running
        server.shutdown()


def login(settings, role):
    return archive_http(account(settings, role)[1]).auth


def by_address(url, name, password):
    return url.replace("://", f"://{name}:{password}@")


def session(url, name, password):
    http = Http(url)
    assert http.post("/sign-in", json={"name": name, "password": password}).ok
    return http


def test_a_stranger_signs_in_keeps_the_link_and_signs_out(shared_settings, private, visit):
    name, password = login(shared_settings, "viewer")
    page = visit(f"{private.url}/?payload=T&view=chase", PHONE)
    sign_in(page, name, "wrong")
    expect(page.get_by_role("alert")).to_have_text("The name or password is wrong.")
    sign_in(page, name, password)
    expect(page.get_by_label("To the landing")).to_be_visible()
    expect(page.locator("#sharing")).to_be_hidden()
    [cookie] = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")

    page.get_by_role("button", name="Settings").tap()
    page.get_by_role("button", name="Sign out").tap()
    expect(page.get_by_role("alert")).to_have_text("You have signed out.")
    assert "latitude" not in page.evaluate("() => JSON.stringify(localStorage)")
    assert private.http.get("/", cookies={cookie["name"]: cookie["value"]}).status_code == 401


def test_an_address_signs_in_and_a_removed_member_is_told(shared_settings, private, visit):
    name, password = login(shared_settings, "viewer")
    page = visit(by_address(f"{private.url}/?payload=T", name, password))
    expect(page.locator("#phase")).to_have_text("Descending")
    expect(page.locator("#open-admin")).to_be_hidden()
    addresses = page.evaluate("() => [document.URL, ...[...document.links].map((a) => a.href)]")
    assert password not in "".join(addresses)
    Accounts(shared_settings).remove(name)
    expect(page.get_by_role("alert")).to_contain_text("Your account may have been removed")


def test_streets_are_relayed_with_no_password_and_the_choice_is_kept(
    shared_settings, private, visit
):
    auth = login(shared_settings, "viewer")
    page = visit(by_address(private.url, *auth))
    expect(page.locator("img.leaflet-tile-loaded").first).to_be_visible()
    assert "hunter2" not in page.content()
    page.get_by_role("button", name="Streets").click()
    page.reload()
    expect(page.locator("#phase")).to_be_visible()
    expect(page.locator("img.leaflet-tile")).to_have_count(0)

    refused = private.http.get("/tiles/streets/0/0/0", auth=auth)
    with private.http.get("/api/events", auth=auth, stream=True) as events:
        hello = next(events.iter_lines())
    assert (refused.status_code, b"tiles/streets" in hello) == (502, True)
    assert "hunter2" not in f"{refused.text}{hello}{private.output()}"


def test_an_admin_names_a_flight_and_its_fields_and_hides_a_stretch(
    shared_settings, archive, private, visit
):
    truth, _ = launch(archive, "EDITED", now() - timedelta(days=3))
    url = private.url.replace("127.0.0.1", FIELD_HOST)
    page = visit(by_address(f"{url}/?payload=EDITED", *login(shared_settings, "admin")))
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Name of this flight").fill("Year 9")
    page.keyboard.press("Enter")
    expect(page.locator("#name")).to_have_text("Year 9")

    page.get_by_label("Fields after the altitude").fill("cold:°C,cold:V")
    page.keyboard.press("Enter")
    expect(page.locator("#admin-result")).to_contain_text("Not saved")
    page.get_by_label("Fields after the altitude").fill("cold:°C,cell:V")
    page.keyboard.press("Enter")
    expect(page.locator("#fields option")).to_contain_text(["cold", "cell"])

    start = archive.flight("EDITED").start
    page.get_by_label("Until").fill(f"{start + timedelta(seconds=61):%FT%T}".removesuffix(":00"))
    page.get_by_role("button", name="Hide").click()
    expect(page.locator("#admin-result")).to_have_text("Sentences hidden: 2.")
    assert archive.count("EDITED") == len(truth.time) - 2
    page.get_by_role("button", name="Show again").click()
    expect(page.locator("#admin-result")).to_have_text("Sentences shown again: 2.")


def test_only_an_admin_edits_and_never_from_another_site(shared_settings, archive, private):
    fly(archive, "KEPT", now(), [100])
    hide = {"payload": "KEPT"}
    member, admin = (
        session(private.url, *login(shared_settings, r)) for r in ("listener", "admin")
    )
    assert member.post("/api/admin/hide", json=hide).status_code == 403
    others = [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ]
    writes = {"/api/admin/hide": hide, "/messages": info(), "/sign-out": {}, "/sign-in": {}}
    statuses = {
        admin.post(path, json=body, headers=headers).status_code
        for path, body in writes.items()
        for headers in others
    }
    assert (statuses, archive.count("KEPT")) == ({403}, 1)
    assert admin.post("/api/admin/hide", json=hide, headers={"Origin": private.url}).ok
    assert archive.count("KEPT") == 0


def test_a_stranger_gets_no_data_and_programs_are_asked_for_a_password(private):
    paths = ["/", "/api/events", "/api/flights", "/api/moment", "/api/admin", "/tiles/world/0/0/0"]
    replies = [private.http.get(path) for path in [*paths, "/export?payload=T"]]
    assert {(r.status_code, r.headers["WWW-Authenticate"][:5]) for r in replies} == {(401, "Basic")}


def test_a_session_outlasts_its_gateway_with_no_password_on_disk(shared_settings, private):
    name, password = login(shared_settings, "viewer")
    cookies = session(private.url, name, password).cookies
    with gateway(shared_settings) as another:
        assert another.http.get("/", cookies=cookies).status_code == 200
    stored = b"".join(bytes.fromhex(f.read_text()) for f in shared_settings.home.glob("sessions/*"))
    assert stored and b"Basic" not in stored

"""Alerts, from a simulated flight to a real ntfy server."""

import json
import re
import threading
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from skyloft import Archive, ChannelStore, SkyloftError
from skyloft.alerts.courier import UAID
from skyloft.alerts.events import news
from skyloft.alerts.ledger import Ledger
from skyloft.alerts.sender import Sender
from skyloft.alerts.subscriptions import Alerts
from skyloft.archive import notes
from skyloft.flights.simulation import simulate
from tests.proxy import Proxy
from tests.support import Http, account, background, eventually, received, run, sentence, unique

TRACKER = "http://tracker.example"


@pytest.fixture(scope="module")
def settings(shared_settings):
    return replace(shared_settings, gateway_url=TRACKER)


@contextmanager
def sending(settings, **options):
    sender = Sender(account(settings, "alerts", "push")[1], **options)
    thread = threading.Thread(target=sender.run)
    thread.start()
    try:
        yield
    finally:
        sender.stop.set()
        thread.join()


class Flight:
    """A short flight that ended `ago`, uploaded a part at a time."""

    def __init__(self, settings, ago=timedelta(0), payload=None):
        self.archive, self.payload = Archive(settings), payload or unique("P")
        plan = {"burst_altitude": 3_000, "interval": 10, "wait": 120, "rest": 120}
        simulated = simulate(1, start=(now := datetime.now(UTC).replace(microsecond=0)), **plan)
        length = int(simulated.time[-1] - simulated.time[0])
        self.true = simulated.shifted(-length - ago // timedelta(milliseconds=1))
        self.left, self.now = list(self.true.sentences(self.payload)), now

    def upload(self, until=None):
        """Up to 70 seconds after a place of the true flight, or to the end."""
        end = until.time + timedelta(seconds=70) if until else self.now
        part = [(at, text) for at, text in self.left if at <= end]
        del self.left[: len(part)]
        self.send(part)

    def send(self, sentences):
        messages = (received(text, time_created=at) for at, text in sentences)
        assert all(outcome.ok for outcome in self.archive.add_many(messages))

    def titled(self, *events):
        return [f"{self.payload}: {event}" for event in events]


def drained(settings):
    return eventually(lambda: not ChannelStore(settings).channels(UAID))


def texts(settings, payload):
    docs = (row["doc"] for row in Ledger(settings).database.rows("_all_docs", include_docs=True))
    return [doc["text"] for doc in docs if doc.get("payload") == payload and "text" in doc]


def test_a_flight_sends_exactly_its_three_alerts(settings, topic):
    flight, store, alerts = Flight(settings), ChannelStore(settings), Alerts(settings)
    device = store.register(unique("c"), unique("u"))
    alerts.add(topic.url, flight.payload)
    alerts.follow(device.chid, flight.payload)
    with sending(settings):
        for count, event in enumerate((flight.true.launch, flight.true.burst, None), 1):
            if event:
                at = flight.left[0][0] - timedelta(seconds=5)
                glitch = f"{flight.payload},9999,{at:%H:%M:%S},52.2,0.1,{(20_000, 30)[count - 1]}"
                flight.send([(at, sentence(glitch))])
            flight.upload(event)
            eventually(lambda count=count: len(topic.messages()) >= count)
        drained(settings)
        assert len(texts(settings, flight.payload)) == 3
        flight.archive.purge(payload=flight.payload)
        eventually(lambda: not texts(settings, flight.payload))
    assert topic.titles() == flight.titled("lift-off", "burst", "landed")
    assert store.pending(device.uaid) == [replace(device, version=3)]

    launch, burst, landed = (message["message"] for message in topic.messages())
    place, link = r"(5\d\.\d{5}), (-?\d\.\d{5})", re.escape(f"{TRACKER}/?payload={flight.payload}")
    assert re.fullmatch(
        rf"At .* UTC .*: {place}, altitude \d{{4}} m\.\n"
        rf"Predicted landing at \d\d:\d\d UTC: {place}, .*\n{link}&flight=\w+",
        burst,
    )
    assert "Predicted landing at" in launch
    true = flight.true.landing.latitude, flight.true.landing.longitude
    assert tuple(map(float, re.search(place, landed).groups())) == pytest.approx(true, abs=1e-3)


def test_events_wait_for_a_target_that_is_down_and_outlive_a_crash(settings, topic):
    flight, store = Flight(settings), ChannelStore(settings)
    with Proxy(topic.url) as network:
        network.cut_when = lambda data: True
        added = Alerts(settings).add(network.url, flight.payload)
        flight.upload()
        with background(settings, "alert", "run") as sender:
            eventually(lambda: len(store.pending(UAID)) == 3, 60)
            log = eventually(lambda: "trying again" in sender.output() and sender.output())
        assert (added.id in log, topic.name in log, topic.messages()) == (True, False, [])
        network.cut_when = lambda data: False
        with sending(settings):
            drained(settings)
    assert topic.titles() == flight.titled("lift-off", "burst", "landed")
    assert not any("redicted landing" in message["message"] for message in topic.messages())


def test_a_signal_lost_in_flight_is_told_once_and_the_past_not_at_all(settings, topic, tmp_path):
    """The flights that must raise nothing are all stored before the one that is lost."""
    Flight(settings).upload()
    added = Alerts(settings).add(topic.url)
    Flight(settings, ago=timedelta(hours=4)).upload()
    (being_purged := Flight(settings)).upload()
    notes.write(being_purged.archive.database, "purge", being_purged.payload)
    (told := Flight(settings)).upload()
    *_, landing = news(told.archive.history(told.payload), told.now, 600)
    Ledger(settings).record(landing, None)  # Its lift-off and burst come to light after this.
    log = tmp_path / "undated.log"
    log.write_text("".join(text.strip() + "\n" for _, text in Flight(settings).left))
    assert run(settings, "ingest", log, "--callsign", "M0XYZ").returncode == 0
    flight = Flight(settings)
    flight.upload(flight.true.launch)
    with sending(settings, silence=0.5):
        eventually(lambda: len(topic.messages()) >= 2)
        flight.upload()
        eventually(lambda: len(topic.messages()) >= 4)
        drained(settings)
    Alerts(settings).remove(added.id)
    assert topic.titles() == flight.titled("lift-off", "signal lost", "burst", "landed")
    assert "Predicted landing" in topic.messages()[1]["message"]


def test_the_commands_never_show_an_address(settings, topic):
    def alert(*args, status=0, **options):
        done = run(settings, "alert", *args, **options)
        assert (done.returncode, topic.name in done.stdout + done.stderr) == (status, False)
        return done.stdout

    id = alert("add", "-", "--payload", "MINE", input=topic.url + "\n").strip()
    assert Alerts(settings).add(topic.url, "MINE").id == id
    [listed] = [each for each in json.loads(alert("list", "--json")) if each["id"] == id]
    assert (listed["to"], listed["payload"]) == ("ntfy", "MINE")
    alert("test", id)
    assert topic.titles() == ["skyloft: a test"]
    alert("remove", topic.url)
    alert("remove", topic.url, status=1)
    alert("add", "ntfy://", topic.name, status=2)


def test_a_bad_address_and_a_refusal_are_named_but_not_quoted(settings, topic):
    alerts = Alerts(settings)
    with pytest.raises(SkyloftError, match="apprise cannot use") as raised:
        alerts.add(f"nothing://{topic.name}")
    assert topic.name not in str(raised.value)
    added = alerts.add(f"json://127.0.0.1:{topic.port}/no/{topic.name}/here", unique("P"))
    assert alerts.test(added.id) == [(added, "JSON answered with status 404")]


def test_only_an_admin_reads_or_adds_an_address(settings, topic):
    roles = ("viewer", "listener", "parser", "gateway", "healer", "replicator", "push")
    _, other = account(settings, *roles)
    with pytest.raises(SkyloftError, match="only an admin"):
        Alerts(other).add(topic.url, "P")
    Alerts(account(settings, "admin")[1]).add(topic.url, "P")
    database = Http(f"{other.couchdb_urls[0]}/{settings.alerts_db}")
    assert [database.get("/_all_docs").status_code, database.post("", json={}).status_code] == [
        403
    ] * 2

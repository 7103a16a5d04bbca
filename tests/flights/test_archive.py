"""Flights read from a real archive: from Python, through the commands, and live."""

import json
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from skyloft import Archive, SkyloftError
from skyloft.archive.notes import NoteRefused
from skyloft.flights import views
from skyloft.flights.live import Live
from skyloft.flights.records import NoFlight, Phase
from skyloft.flights.simulation import simulate
from skyloft.receivers.record import reception
from tests.support import account, doc_id, position, received, run, sentence, unique

NOON = datetime(2020, 6, 1, 12, tzinfo=UTC)
FLOWN = simulate(1, NOON, interval=90, wait=300, rest=300)


@pytest.fixture(scope="module")
def shared(shared_settings):
    with Archive(shared_settings) as archive:
        yield archive


@pytest.fixture
def name():
    return unique("P")


@pytest.fixture
def reads(monkeypatch):
    """The payloads that are read from the view, in order."""
    payloads, original = [], views._history
    monkeypatch.setattr(views, "_history", lambda *a: payloads.append(a[1]) or original(*a))
    return payloads


def messages(name, days=0, callsign="M0XYZ"):
    sentences = FLOWN.shifted(days * 86_400_000).sentences(name)
    # A sentence holds no date, so each day's has a field that makes it another sentence.
    texts = ((time, sentence(f"{text[2:-6]},{days}")) for time, text in sentences)
    return [received(text, callsign, time_created=time) for time, text in texts]


def heard_by(archive, callsign):
    return [x.receptions for x in archive.listeners() if x.callsign.upper() == callsign]


def test_a_transmission_counts_once_and_so_does_a_listener(shared, name):
    call, text = unique("C"), sentence(f"{name},1,12:00:00,51.50004,-0.1,100,3.3")
    spellings = [text, text.strip(), text.strip() + "\r\n", "$$" + text]
    record = reception(
        name, NOON, 51.5, -0.1, 100, callsign="FAR", signal={"snr": 4}, readings={"a": 1}
    )
    calls = [call, call.lower(), call, call.title()]
    shared.add_many(
        [
            *(received(t, c, time_created=NOON) for t, c in zip(spellings, calls, strict=True)),
            record,
        ]
    )
    [point], [reading] = shared.track(name), shared.readings(name)
    assert (point.latitude, sorted(point.receivers)) == (51.50004, [call, "FAR"])
    assert (reading.fields, reading.signals) == ({"a": 1, "field_1": 3.3}, {"FAR": (4, None, None)})
    assert (shared.count(name), heard_by(shared, call)) == (1, [1])


def test_sentences_with_no_fix_count(shared, name):
    call = unique("C")
    blind = [sentence(f"{name},{n},11:5{n}:00,0.0,0.0,0,-6{n}") for n in range(3)]
    shared.add_many(received(text, call, time_created=NOON) for text in blind)
    [payload] = (p for p in shared.payloads() if p.name == name)
    assert (payload.transmissions, payload.latitude, shared.flights(name)) == (3, None, [])
    shared.add_many([*messages(name), position("M0XYZ", 52.2, 0.1) | {"time_created": NOON}])
    [flight] = shared.flights(name)
    assert (flight.start, flight.since) == (NOON, NOON - timedelta(minutes=10))
    assert min(r.fields["field_1"] for r in shared.readings(name)) == -62
    near, deaf = shared.flight_listeners(flight)
    assert (near.receptions, deaf.receptions, deaf.range) == (len(FLOWN.time), 3, None)
    assert FLOWN.burst.altitude < near.range < flight.distance + FLOWN.burst.altitude


def test_an_address_outlives_older_flights_and_earlier_points(shared, name):
    flight = messages(name)
    shared.add_many(flight[20:40])
    [first] = shared.flights(name)
    shared.add_many(messages(name, -30))
    assert [f.address for f in shared.flights(name)][1:] == [first.address]
    shared.add_many(flight)
    older, whole = shared.flights(name)
    assert shared.flight(name, first.address) == shared.flight(name, "2020-06-01") == whole
    assert shared.flight(name, 1) == older
    for nothing in (3, 0, "20200520T120000Z", "2020-06-01T11:00Z", "rubbish"):
        with pytest.raises(NoFlight, match="has 2"):
            shared.flight(name, nothing)


def test_what_is_hidden_is_in_no_answer(shared, name):
    call = unique("C")
    shared.add_many(messages(name, 0, call) + messages(name, 1, call))
    assert (len(shared.flights(name)), heard_by(shared, call)) == (2, [2 * len(FLOWN.time)])
    shared.hide(name, NOON + timedelta(hours=12))
    assert (len(shared.flights(name)), heard_by(shared, call)) == (1, [len(FLOWN.time)])
    assert len(list(shared.track(name, all=True))) == shared.count(name) == len(FLOWN.time)
    shared.hide(name)
    assert name not in [p.name for p in shared.payloads()] and heard_by(shared, call) == []
    with pytest.raises(SkyloftError, match="is hidden"):
        shared.check(name)


def test_summaries_are_kept_until_their_payload_changes(shared, shared_settings, name, reads):
    other = unique("P")
    *most, last = messages(name)
    shared.add_many(most + messages(other))

    def listed():
        reads.clear()
        with Archive(shared_settings) as fresh:
            return {flight.payload: flight for flight in fresh.flights()}

    before = listed()
    assert (listed(), reads) == (before, [])
    outcome = shared.add(last)
    assert (listed()[name].points, reads) == (before[name].points + 1, [name])
    shared.database.delete(shared.get(outcome.id))
    assert (listed(), reads) == (before, [name])
    for file in (shared_settings.home / "cache").iterdir():
        file.write_text('{"stamp": [')
    assert listed() == before


def test_feeding_it_bit_by_bit_and_shuffled_is_like_feeding_it_at_once(shared, name, reads):
    rng = random.Random(0)
    wild = sentence(f"{name},999,12:40:01,12.3,77.1,48213")
    flight = [*messages(name), *messages(name, 0, "G0ABC")[::3], received(wild, time_created=NOON)]
    flight += [received(t.strip(), "K1", time_created=at) for at, t in FLOWN.sentences(name)][:9]
    rng.shuffle(flight)
    live = Live(shared)
    assert live.poll().reset and not live.history(name).flights
    for start in range(0, len(flight), 15):
        shared.add_many(flight[start : start + 15])
        assert live.poll().payloads == {name}
        history = live.history(name)
    assert reads == [name] and live.history(name) is history
    whole = shared.history(name)
    assert (history.transmissions, history.flights) == (whole.transmissions, whole.flights)
    assert [f.phase for f in history.flights] == [Phase.LANDED]

    shared.database.delete(shared.get(doc_id(wild)))
    assert live.poll().reset and live.history(name).kept.all()


def test_a_poll_tells_of_notes_and_listeners_and_lets_unheard_names_go(shared, name, monkeypatch):
    live = Live(shared)
    assert live.poll().reset and name not in [flight.payload for flight in live.flights()]
    shared.add_many([*messages(name), position(name)])
    change = live.poll()
    assert (change.payloads, [doc["data"]["callsign"] for doc in change.documents]) == (
        {name},
        [name],
    )
    assert [bool(f.landing) for f in live.flights() if f.payload == name] == [True]
    shared.name_flight(name, 1, "Named")
    assert (live.poll().payloads, live.history(name).flights[0].name) == ({name}, "Named")

    live.history("UNHEARD")
    monkeypatch.setattr("skyloft.flights.live.IDLE_SECONDS", 0)
    live.poll()
    assert (live.is_read(name), live.is_read("UNHEARD")) == (True, False)


def test_only_an_admin_corrects_the_model(shared, shared_settings, name):
    shared.add_many(messages(name))
    with Archive(account(shared_settings, "listener")[1]) as listener, pytest.raises(NoteRefused):
        listener.name_flight(name, 1, "Mine")
    with pytest.raises(SkyloftError, match="descent rate"):
        shared.expect(name, descent_rate=float("nan"))
    with pytest.raises(SkyloftError, match="after its end"):
        shared.bound_flight(name, 1, NOON + timedelta(days=1))
    whole = shared.name_flight(name, 1, "First")
    cut = shared.bound_flight(name, "first", end=NOON + timedelta(minutes=30))
    assert (cut.name, cut.phase, len(shared.flights(name))) == ("First", Phase.ASCENDING, 2)
    assert shared.bound_flight(name, 1) == whole


def test_the_commands(shared, shared_settings, name):
    def answer(*args):
        done = run(shared_settings, *args, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    wild = sentence(f"{name},41,13:00:01,12.3,77.1,48213")
    shared.add_many([*messages(name), received(wild, time_created=NOON)])
    answer("flight", "name", name, "Year 9")
    [flight] = (each for each in answer("flights") if each["payload"] == name)
    assert (flight["name"], flight["phase"]) == ("Year 9", "landed")
    assert flight["burst"].keys() == {"time", "latitude", "longitude", "altitude"}
    points = answer("track", name, "--all", "--flight", flight["address"])
    assert [p["altitude"] for p in points if p.get("left_out")] == [48_213]

    answer("expect", name, "--burst-altitude", 26_000)
    rising = answer("predict", name, "--at", "2020-06-01 12:50")
    assert rising["burst"]["altitude"] == 26_000 and rising["if_burst_now"]["radius"] > 0
    assert "12:48" < rising["path"][0]["time"][11:] < "12:50"
    assert "on the ground" in answer("predict", name, "--at", "2020-06-01T12:02Z")["reason"]
    assert (
        answer("flight", "bounds", name, "--start", "2020-06-01T12:03")["start"][11:16] == "12:03"
    )
    assert "Landed" in run(shared_settings, "predict", name).stdout


def test_loading_the_commands_and_the_archive_needs_no_numpy():
    code = "import sys, skyloft.cli as c, skyloft; c.load(); skyloft.Archive; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "skyloft.flights.archive" in modules and "numpy" not in modules

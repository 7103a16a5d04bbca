"""Dating sentences: listeners' wrong clocks, assumed days, and times in milliseconds."""

from datetime import UTC, datetime, timedelta

import pytest

from skyloft.archive.upload import Upload
from tests.support import archive_http, doc_id, habitat_upload, position, received, sentence, unique

DAY = timedelta(days=1)


def now():
    return datetime.now(UTC).replace(microsecond=0)


def sent_at(time):
    name = unique("P")
    return name, sentence(f"{name},1,{time:%H:%M:%S},51.5,-0.1,100")


def store(archive, message, live=True):
    [outcome] = archive.add_stream([Upload(message, live=live)])
    assert outcome.ok, outcome


@pytest.mark.parametrize("error", [DAY, -13 * DAY, -13.4 * DAY, -900 * DAY])
@pytest.mark.parametrize("route", ["batch", "handler"])
def test_a_live_listeners_wrong_clock_is_set_right(shared, shared_settings, error, route):
    true = now()
    name, text = sent_at(true)
    times = dict.fromkeys(["time_created", "time_uploaded"], (true + error).isoformat())
    if route == "batch":
        store(shared, received(text, **times))
    else:
        path = f"/_design/payload_telemetry/_update/add_listener/{doc_id(text)}"
        archive_http(shared_settings).put(path, json=habitat_upload(text, **times))
    assert [point.time for point in shared.track(name)] == [true]


def test_a_backlog_from_a_wrong_clock_keeps_its_age(shared):
    true = now() - 2 * DAY
    name, text = sent_at(true)
    store(shared, received(text, time_created=true - 13 * DAY, time_uploaded=now() - 13 * DAY))
    assert [point.time for point in shared.track(name)] == [true]


def test_a_position_from_a_fast_clock_is_not_in_the_future(shared):
    callsign, fast = unique("C"), now() + DAY
    store(shared, position(callsign) | {"time_created": fast, "time_uploaded": fast})
    [listener] = [each for each in shared.listeners() if each.callsign == callsign]
    assert abs(listener.last_seen - now()) < timedelta(minutes=1)


@pytest.mark.parametrize(("age", "live"), [(13 * DAY, False), (13.4 * DAY, True)])
def test_a_dump_and_an_old_upload_keep_their_dates(shared, age, live):
    then = now() - age
    name, text = sent_at(then)
    store(shared, received(text, time_created=then, time_uploaded=then), live)
    assert [point.time for point in shared.track(name)] == [then]


@pytest.mark.parametrize("time", [1591012800123, "1591012800123"])
def test_a_time_may_be_in_milliseconds(shared, time):
    outcome = shared.add(received(sentence(unique("P")), time_created=time))
    entry = shared.get(outcome.id)["receivers"]["M0XYZ"]
    assert entry["time_created"] == "2020-06-01T12:00:00.123Z"


@pytest.mark.parametrize("later", ["known", "assumed"])
def test_healing_prefers_a_known_day_to_an_assumed_one(shared, later):
    text = sentence(unique("P"))
    known, assumed = "2020-06-01T12:00:00Z", "2024-01-01T12:00:00Z"
    entries = {
        "known": {"time_created": known},
        "assumed": {"time_created": assumed, "time_assumed": assumed},
    }
    doc = {"_id": doc_id(text), "type": "payload_telemetry", "data": received(text)["data"]}
    sides = [
        doc
        | {
            "_rev": f"1-{kind}",
            "receivers": {"A": entry | {"time_server": 1.7e9 + (kind == later)}},
        }
        for kind, entry in entries.items()
    ]
    [plan] = shared.database.call("archive", "heal", {"groups": [sides]})["groups"]
    assert plan["save"][0]["receivers"]["A"]["time_created"] == known

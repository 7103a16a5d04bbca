"""`skyloft ingest`."""

import json
from datetime import UTC, datetime

from tests.support import (
    SENTENCE,
    background,
    doc_id,
    eventually,
    info,
    position,
    raw,
    received,
    run,
    telem,
)


def test_a_log_across_midnight_is_stored_once(settings, tmp_path):
    log = tmp_path / "my flight.log"
    log.write_text("$$T,9,23:59:58,51.5,-0.1,100*537F\nhiss\n$$T,10,00:00:03,51.6,-0.1,110*9070\n")
    runs = [run(settings, "ingest", log, "--callsign", c, "--date", "2010-06-01") for c in "AAB"]
    assert [(done.returncode, done.stdout) for done in runs] == [
        (0, "2 created, 0 merged, 0 unchanged, 1 skipped, 0 refused\n"),
        (0, "0 created, 0 merged, 2 unchanged, 1 skipped, 0 refused\n"),
        (0, "0 created, 2 merged, 0 unchanged, 1 skipped, 0 refused\n"),
    ]
    points = json.loads(run(settings, "track", "T", "--format", "json").stdout)
    assert [(point["time"], point["receivers"]) for point in points] == [
        ("2010-06-01T23:59:58Z", ["A", "B"]),
        ("2010-06-02T00:00:03Z", ["A", "B"]),
    ]


def test_an_assumed_day_never_overrules_a_known_one(settings, archive):
    def day_after(callsign, *date):
        run(settings, "ingest", "-", "--callsign", callsign, *date, input=SENTENCE)
        return f"{next(archive.track('T')).time:%F}"

    assert day_after("A") == f"{datetime.now(UTC):%F}"
    assert [day_after("A", "--date", "2010-06-01"), day_after("B"), day_after("A")] == [
        "2010-06-01"
    ] * 3


def test_a_refusal_is_named_and_the_rest_are_stored(settings, db):
    lines = map(json.dumps, [received(), received(callsign=""), telem(x=1), position(), info()])
    done = run(settings, "ingest", "-", "--json", input="\n".join(lines))
    assert done.returncode == 1
    assert done.stderr.startswith("-: line 2: refused: callsign must be")
    assert json.loads(done.stdout) == {
        "created": 3,
        "merged": 1,
        "unchanged": 0,
        "skipped": 0,
        "refused": 1,
    }
    assert len(db.docs()) == 3


def test_an_old_dump_keeps_its_dates_and_can_be_repeated(settings, archive):
    clock = {"hour": 7, "minute": 6, "second": 0}
    data = {"_raw": raw("odd"), "_parsed": True, "payload": "OLD", "time": clock}
    heard = {"type": "payload_telemetry", "receivers": {"A": {"time_created": 1300000000}}}
    where = {"callsign": "A", "latitude": 1.5, "longitude": 2.5}
    docs = [
        heard | {"data": data | where},
        {
            "_id": "abc",
            "_rev": "1-a",
            "type": "listener_telemetry",
            "time_created": 1,
            "data": where,
        },
        {
            "_id": "def",
            "type": "listener_information",
            "time_created": 1,
            "data": {"callsign": "A"},
        },
    ]
    dump = json.dumps({"rows": [{"doc": doc} for doc in docs]})
    assert run(settings, "ingest", "-", input=dump).stdout.startswith("3 created, 1 merged")
    assert run(settings, "ingest", "-", input=dump).stdout.startswith("0 created, 0 merged, 4 unch")
    assert [point.time for point in archive.track("OLD")] == [
        datetime(2011, 3, 13, 7, 6, tzinfo=UTC)
    ]


def test_a_live_pipe_is_stored_as_it_arrives(settings, archive):
    with background(settings, "ingest", "-", "--callsign", "A") as process:
        process.stdin.write(SENTENCE.encode())
        process.stdin.flush()
        eventually(lambda: archive.get(doc_id(SENTENCE)))
        assert f"assuming that it starts on {datetime.now(UTC):%F}" in process.output()
        process.stdin.close()
        assert process.wait() == 0

"""`skyloft ingest`."""

import json
import re
import signal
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
    sentence,
    telem,
)


def test_a_log_across_midnight_is_stored_once(settings, tmp_path):
    log = tmp_path / "my flight.log"
    log.write_text("$$T,9,23:59:58,51.5,-0.1,100*537F\nhiss\n$$T,10,00:00:03,51.6,-0.1,110*9070\n")
    tries = [("A", "2010-06-01"), ("A", "June 1st, 2010"), ("B", "1.6.2010"), ("C", "1/6/2010")]
    *runs, doubt = (run(settings, "ingest", log, "--callsign", c, "--date", d) for c, d in tries)
    assert "write 2010-01-06 or 2010-06-01" in doubt.stderr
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


def test_a_second_run_of_any_format_changes_nothing(settings, archive, tmp_path):
    """Each file repeats a reception with other details, which must not overwrite the first."""
    stored = {"payload_callsign": "S", "datetime": "2020-06-01T12:00:00Z", "uploader_callsign": "B"}
    stored |= {"lat": 51.5, "lon": -0.1, "alt": 100}
    car = {"log_type": "CAR POSITION", "time": "2020-06-01T12:00:00Z", "lat": 1, "lon": 2, "alt": 3}
    packet = "P9>APRS,qAR,B:/120000h5130.00N/00006.00WO/A=000328"
    files = {
        "table.csv": "time,lat,lon,alt,temp\n12:00,51.5,-0.1,9,5\n12:00,51.5,-0.1,9,6",
        "stamped.log": f"2020-06-01 12:00:01 {SENTENCE}2020-06-01 12:00:09 {SENTENCE}",
        "export.json": json.dumps([stored | {"snr": 1}, stored | {"snr": 2}]),
        "chase.log": json.dumps(car),
        "messages.json": json.dumps(position() | {"time_created": 1591012800}),
        "aprs.log": f"2020-06-01 12:00:01 UTC: {packet}\n2020-06-01 12:00:04 UTC: {packet}",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    args = ("ingest", *(tmp_path / name for name in files), "--callsign", "A", "--payload")
    runs = [run(settings, *args, name, "--date", "2020-06-01") for name in ("P9", "p9")]
    assert [(done.returncode, done.stdout) for done in runs] == [
        (0, "6 created, 0 merged, 4 unchanged, 0 skipped, 0 refused\n"),
        (0, "0 created, 0 merged, 10 unchanged, 0 skipped, 0 refused\n"),
    ]
    assert "only the first is kept" in runs[0].stderr


def test_a_file_that_gives_nothing_fails_and_the_next_is_read(settings, tmp_path):
    (tmp_path / "notes.txt").write_text("Launch at noon\n")
    done = run(settings, "ingest", tmp_path / "notes.txt", "-", "--callsign", "A", input=SENTENCE)
    assert (done.returncode, done.stdout[:9]) == (1, "1 created")
    assert "notes.txt: refused: it looks like text" in done.stderr


def test_a_configuration_in_a_dump_parses_the_sentences_before_it(settings, archive):
    fields = [{"name": "sentence_id", "sensor": "base.ascii_int"}]
    fields += [{"name": name, "sensor": "base.string"} for name in ("a", "b", "c", "d")]
    rule = {"protocol": "UKHAS", "callsign": "T", "checksum": "crc16-ccitt", "fields": fields}
    doc = {"type": "payload_configuration", "name": "T", "time_created": "2010-01-01T00:00:00Z"}
    doc |= {"_id": "c1", "transmissions": [], "sentences": [rule]}
    archive.add(received())
    done = run(settings, "ingest", "-", input=json.dumps({"rows": [{"doc": doc}]}))
    assert (done.stdout[:9], done.stderr) == ("1 created", "")
    assert archive.get(doc_id(SENTENCE))["data"]["d"] == "100"


def test_ctrl_c_stops_early_and_says_what_was_stored(settings, db, tmp_path):
    log = tmp_path / "long.log"
    log.write_text("".join(sentence(f"T,{n},12:00:00,51.5,-0.1,9") for n in range(30_000)))

    def stored():
        return db.get("").json()["doc_count"] - before

    before = db.get("").json()["doc_count"]
    with background(settings, "ingest", log, "--callsign", "A", "--date", "2020-06-01") as process:
        eventually(stored)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        said = int(re.search(r"(?s)Stopped.*?(\d+) created", process.output())[1])
    assert 0 < said <= stored() < 10_000

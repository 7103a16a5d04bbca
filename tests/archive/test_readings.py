"""The readings view: every sentence, with or without a fix, and records that were no sentence."""

import binascii
import itertools
from datetime import UTC, datetime, timedelta

import pytest

from skyloft.archive.queries import stretch
from skyloft.receivers.record import reception
from tests.support import raw, received, sentence, telem, unique

NOON = datetime(2020, 6, 1, 12, tzinfo=UTC)
NOON_MS = int(NOON.timestamp() * 1000)


def rows(archive, name, messages):
    assert all(outcome.ok for outcome in archive.add_many(messages))
    found = archive.database.page("archive/readings", **stretch(name), reduce=False)
    docs = [archive.get(row["id"]) for row in found]
    assert archive.database.call("archive", "read", {"docs": docs})["rows"] == found
    return found


def row_of(archive, fields):
    name = unique("P")
    [row] = rows(archive, name, [received(sentence(f"{name},{fields}"), time_created=NOON)])
    return row


@pytest.mark.parametrize(
    ("fields", "seconds", "count"),
    [
        ("7,12:00:05,0.0,0.0,0", 5, 7),
        ("7,12:00:05,,,", 5, 7),
        ("120005,,,", 5, 0),
        ("000007,120005,0,0,0", 5, 7),
        ("7,!!:!!:!!,!!.!!,!!!.!!,!!!!!", 0, 7),
        ("7,00:00:00,0.0,0.0,0", 0, 7),
    ],
)
def test_a_sentence_with_no_fix_keeps_its_readings(shared, fields, seconds, count):
    row = row_of(shared, f"{fields},-51.5,,2242E214,é")
    assert row["key"][1:] == [NOON_MS + seconds * 1000, count]
    assert row["value"][:4] == [None, None, None, ["M0XYZ"]]
    assert row["value"][5] == {"field_1": -51.5, "field_3": "2242E214", "field_4": "é"}


@pytest.mark.parametrize(
    ("position", "place"),
    [
        ("530.000,3615.000", [5.5, 36.25]),
        ("-0530.000,03615.000", [-5.5, 36.25]),
        ("30.000,3615.000", [0.5, 36.25]),
        ("530.000,-15.000", [5.5, -0.25]),
        ("51.5,-0000.25", [51.5, -0.25]),
        ("40.1,255.3", [None, None]),
    ],
)
def test_degrees_and_minutes_need_no_padding(shared, position, place):
    assert row_of(shared, f"1,12:00:00,{position},100")["value"][:2] == place


@pytest.mark.parametrize("digits", [1, 2, 3])
def test_a_checksum_needs_no_leading_zeros(shared, digits):
    name = unique("P")
    bodies = (f"{name},{n},12:00:00,51.5,-0.1,100" for n in itertools.count())
    sums = ((body, f"{binascii.crc_hqx(body.encode(), 0xFFFF):X}") for body in bodies)
    body, checksum = next(pair for pair in sums if len(pair[1]) == digits)
    [row] = rows(shared, name, [received(f"$${body}*{checksum}\n")])
    assert row["value"][:3] == [51.5, -0.1, 100]


def test_receivers_of_a_record_share_a_document_and_overwrite_nothing(shared):
    name = unique("Pé,")

    def heard(callsign, battery, **signal):
        place = (name, NOON, 51.5, -0.125, 1200.0)
        return reception(*place, callsign=callsign, readings={"battery": battery}, signal=signal)

    shared.add(heard("Z", 3.0, snr=7.5, frequency=434_200_000))
    [row] = rows(shared, name, [heard("ZZ", 9.9)])
    assert row["key"] == [name, NOON_MS, 0]
    signals = [[7.5, None, 434_200_000], None]
    assert row["value"] == [51.5, -0.125, 1200, ["Z", "ZZ"], signals, {"battery": 3}, ""]
    assert row["id"] not in [each["id"] for each in shared.database.page("archive/unparsed")]


def test_a_receivers_position_counts_only_where_the_sentence_gives_none(shared):
    name = unique("P")
    texts = [sentence(f"{name},odd"), "$$$" + sentence(f"{name},1,12:00:09,51.5,-0.1,100")]
    late = NOON + timedelta(days=90)
    messages = [reception(name, NOON, 1, 2, 3, callsign="A", sentence=t, heard=late) for t in texts]
    first, second = rows(shared, name, messages)
    assert (first["key"][1], first["value"][:3]) == (NOON_MS, [1, 2, 3])
    assert second["value"][:3] == [51.5, -0.1, 100]
    assert shared.get(second["id"])["data"]["_raw"] == raw(texts[1][3:])


def test_parsed_fields_replace_the_numbered_ones(shared):
    name = unique("P")
    message = telem(sentence(f"{name},1,12:00:00,51.5,-0.1,100,4"), sensors={"in": 4}, _parsed={})
    [row] = rows(shared, name, [message])
    assert row["value"][5] == {"_protocol": "UKHAS", "sensors.in": 4}

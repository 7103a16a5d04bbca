"""Receiver logs, and the dates of their sentences."""

import gzip
import itertools
import json
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyloft.archive.configurations import Configurations
from skyloft.receivers.files.records import BadFile
from tests.receivers.files import Reader, point, readings, text
from tests.support import SENTENCE, sentence

LINE = SENTENCE.strip()


@pytest.fixture
def read(database):
    return Reader(database, callsign="ME", day=date(2020, 6, 1))


def texts(read, content):
    return [text(message) for message in read.messages(content)]


def days(read, times, counts=None):
    pairs = zip(counts or itertools.count(), times, strict=False)
    log = "".join(sentence(f"T,{count},{time},51.5,-0.1,100") for count, time in pairs)
    return [int(message["time_created"][8:10]) for message in read.messages(log)]


@pytest.mark.parametrize(
    "content",
    [
        LINE,
        f"13:19:28 - {LINE}\r\n",
        f"\ufeff{LINE}\r",
        f"My log\n\n$$$$${LINE[2:]}  RSSI -80\n",
        b"\xff\x00$\x80" + LINE.encode() + b"\xfe\n",
        f"{LINE}\r\n".encode("utf-16"),
        gzip.compress(SENTENCE.encode(), mtime=0),
        f"13:00:04 - 0 - %{LINE[1:]}",
        f"[\n{LINE}",
        f'{{"\n{LINE}',
        f'{{"{LINE}',
        f'[{{\n{{"a": 1}}\n{LINE}',
        f"callsign,count,time,lat,lon,alt\n{LINE}",
    ],
)
def test_a_log_line_gives_the_sentence_that_a_live_uploader_sends(read, content):
    assert texts(read, content) == [SENTENCE.encode()]


def test_garbled_sentences_keep_their_bytes(read):
    assert texts(read, b"$$T,1,\xff\xfe cut" + SENTENCE.encode()) == [
        b"$$T,1,\xff\xfe cut\n",
        SENTENCE.encode(),
    ]


def test_noise_is_skipped_and_blank_lines_are_not_even_counted(read):
    assert [found is None for _, found in read.records(f"hiss\n\n{LINE}\n$$ hiss\n")] == [
        True,
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (["23:59:58", "00:00:03"], [1, 2]),
        (["08:00:00", "21:00:00"], [1, 1]),
        (["23:59:57", "23:59:58", "00:00:01", "23:59:59", "00:00:02"], [1, 1, 2, 1, 2]),
        (["14:00:00", "14:00:01", "14:00:02", "04:00:03", "14:00:04"], [1, 1, 1, 2, 1]),
        (["12:00:00", "18:00:00", "00:00:00", "06:00:00"] * 2, [1, 1, 2, 2, 2, 2, 3, 3]),
    ],
)
def test_midnight_rolls_the_date_and_a_garbled_time_does_not(read, times, expected):
    assert days(read, times) == expected


def test_a_gps_with_no_fix_does_not_roll_the_date(read):
    fixed, lost = sentence("T,1,14:00:00,51.5,-0.1,9"), sentence("T,1,00:00:07,0.0,0.0,0")
    found = read.messages(fixed * 3 + lost * 9 + fixed)
    assert {message["time_created"][:10] for message in found} == {"2020-06-01"}


@given(first=st.integers(0, 86399), gaps=st.lists(st.integers(0, 4 * 3600), max_size=30))
def test_any_run_of_times_is_dated_rightly(read, first, gaps):
    moments = [datetime(2020, 6, 1, tzinfo=UTC) + timedelta(seconds=first)]
    for gap in gaps:
        moments.append(moments[-1] + timedelta(seconds=gap))
    assert days(read, [f"{moment:%H%M%S}" for moment in moments]) == [
        moment.day for moment in moments
    ]


def test_a_stamp_keeps_its_offset(read):
    found = read.messages(f"2020-01-02T09:00:00.5+13:00 {LINE}")
    assert [message["time_created"] for message in found] == ["2020-01-02T09:00:00+13:00"]


def test_without_a_date_the_day_comes_from_the_line_the_file_or_the_clock(read):
    saved = datetime(2019, 3, 4, 20, tzinfo=UTC)
    now = datetime.now(UTC)
    live = sentence(f"T,1,{now:%H:%M:%S},51.5,-0.1,100")
    found = [
        *read.messages(f"2018-01-02 12:00:01 {LINE}"),
        *read.messages(LINE, day=None, saved=saved),
        *read.messages(live, day=None),
    ]
    assert [m["time_created"][:10] for m in found] == ["2018-01-02", "2019-03-04", f"{now:%F}"]


@pytest.mark.parametrize("checksum", ["F", "3F", "A3F", "0A3F"])
def test_a_checksum_may_lack_its_leading_zeros(read, checksum):
    line = f"$$T,1,12:00:00,51.5,-0.1,100*{checksum}"
    assert texts(read, f"{line} RSSI -80") == [f"{line}\n".encode()]


def test_sentences_before_the_first_fix_go_with_it(read):
    found = read.messages(sentence("T,0,00:00:00,0,0,0") + sentence("T,1,15:00:00,51.5,-0.1,9"))
    assert [message["time_created"] for message in found] == ["2020-06-01T15:00:00Z"] * 2


@pytest.mark.parametrize(
    ("counts", "times", "expected"),
    [
        ([700, 701, 702, 2, 3], ["03:00", "03:10", "06:00", "03:05", "06:30"], [1, 1, 1, 2, 2]),
        ([1, 61, 121, 1, 2], ["10:00", "11:00", "12:00", "09:00", "09:01"], [1, 1, 1, 2, 2]),
        ([1, 61, 121, 1, 2], ["10:00", "11:00", "12:00", "12:05", "12:06"], [1] * 5),
        ([1, 61, 121, 31, 91], ["10:00", "11:00", "12:00", "10:30", "11:30"], [1] * 5),
        ([61, 91, 121, 1, 31], ["11:00", "11:30", "12:00", "10:00", "10:30"], [1] * 5),
        ([121, 91, 61, 31], ["12:00", "11:30", "11:00", "10:30"], [1] * 4),
    ],
    ids=["next day", "next day, earlier", "reset", "two logs", "earlier log", "newest first"],
)
def test_a_counter_that_restarts_as_time_goes_back_is_the_next_day(read, counts, times, expected):
    assert days(read, times, counts) == expected


@pytest.mark.parametrize(
    ("stamp", "longitude", "day"),
    [
        ("2020-06-02 11:00:02,100 INFO:", 172.5, None),
        ("2020-06-02 12:00:02", -157.5, date(2020, 6, 1)),
        ("2020-06-01 11:00:02", -170.5, date(2020, 6, 1)),
        ("2020-06-01 12:00:02", -156.5, None),
        ("[2020/06/02 03:30:02]", 77.5, None),
        ("01/06/2020 6:00:02 PM", -77.5, date(2020, 6, 1)),
        ("1591048802", 0.5, None),
    ],
)
def test_the_gps_time_shows_the_zone_of_a_local_stamp(read, stamp, longitude, day):
    line = sentence(f"T,1,22:00:00,-20.5,{longitude},900")
    [message] = read.messages(f"{stamp} {line}", day=day)
    assert message["time_created"] == "2020-06-01T22:00:02Z"


@pytest.mark.parametrize("stamp", ["2020-06-01 11:00:02", "01/06/2020 22:00:02"])
def test_a_stamp_that_is_ambiguous_names_its_line_and_the_option(read, stamp):
    line = sentence("T,1,22:00:00,-14.5,-170.5,900")
    with pytest.raises(BadFile, match=r"line 2: .*--date 2020-06-01"):
        read.messages(f"hiss\n{stamp} {line}", day=None)


V3 = {
    "payloadCallsign": "V3",
    "sequenceNumber": 7,
    "timeOfDaySeconds": 86399,
    "latitude": 4550000,
    "longitude": -725000,
    "altitudeMeters": 1200,
    "temperatureCelsius-x10": {"internal": -55, "external": -401},
    "milliVolts": {"battery": 2950},
    "extraSensors": [{"name": "rad", "values": ["horusInt", [3, 4]]}],
}


def test_horus_v3_lines_share_a_log_and_its_calendar_with_sentences(read):
    unknown = json.dumps(V3 | {"timeOfDaySeconds": -1})
    log = f"{json.dumps(V3)}\n{unknown}\n{sentence('T,1,00:00:03,51.5,-0.1,9')}"
    first, second = read.messages(log)
    assert point(first) == ("V3", "2020-06-01T23:59:59Z", 45.5, -7.25, 1200)
    sensors = {"temp": -5.5, "ext_temperature": -40.1, "batt": 2.95, "rad_0_0": 3, "rad_0_1": 4}
    assert readings(first) == sensors | {"sentence_id": 7}
    assert second["time_created"] == "2020-06-02T00:00:03Z"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LINE, "receiver log.*--callsign"),
        ("", "empty"),
        ("hiss\n", "looks like text .'hiss'., but found no sentence"),
        ("1,2,3,4\n", "a table with no header"),
        ("[]", "looks like JSON"),
        ("$GPGGA,120000,5130.0,N,00006.0,W,1,08,0.9,545.4,M,46.9,M,,*47", "NMEA"),
        ("<?xml version='1.0'?>", "XML"),
        (b"PK\x03\x04", "workbook.*save the table as CSV"),
        ("_sentence,_receivers\n,A\n", "_sentence column, but it holds no sentence"),
        ('{"rows": []}', "JSON, but it holds no sentence"),
    ],
)
def test_a_file_that_gives_nothing_says_what_it_looks_like(read, content, cause):
    with pytest.raises(BadFile, match=cause):
        read.records(content, callsign=None)


def test_sentences_that_only_a_configuration_decodes_pass_midnight_too(read, database):
    fields = "altitude,latitude,longitude,time"
    Configurations(database).set("ODD", fields, whole=True, wait=False)
    log = "".join(sentence(f"ODD,100,51.5,-0.1,{time}") for time in ("23:59:58", "00:00:03"))
    assert [message["time_created"][8:13] for message in read.messages(log)] == ["01T23", "02T00"]

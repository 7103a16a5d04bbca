"""Reading each file format, as people really save it."""

import base64
import io
import json
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyloft.errors import SkyloftError
from skyloft.receivers import formats
from skyloft.receivers.calendar import Calendar
from skyloft.receivers.records import Unreadable
from tests.support import SENTENCE, raw, received, sentence

DAY = date(2020, 6, 1)
LINE = SENTENCE.strip()


def records(content, callsign="ME", day=DAY, saved=None):
    stream = io.BufferedReader(
        io.BytesIO(content if isinstance(content, bytes) else content.encode())
    )
    return list(formats.read(stream, callsign, Calendar(day, saved, lambda text: None)))


def messages(content, **options):
    return [found for _, found in records(content, **options) if found is not None]


def texts(content):
    return [base64.b64decode(message["data"]["_raw"]) for message in messages(content)]


def days(times):
    log = "".join(sentence(f"T,{n},{time},51.5,-0.1,100") for n, time in enumerate(times))
    return [int(message["time_created"][8:10]) for message in messages(log)]


@pytest.mark.parametrize(
    "content",
    [
        LINE,
        f"13:19:28 - {LINE}\r\n",
        f"\ufeff{LINE}\r",
        f"My log\n\n$$$$${LINE[2:]}  RSSI -80\n",
        b"\xff\x00$\x80" + LINE.encode() + b"\xfe\n",
        f"{LINE}\r\n".encode("utf-16"),
    ],
)
def test_a_log_line_gives_the_sentence_that_a_live_uploader_sends(content):
    assert texts(content) == [SENTENCE.encode()]


def test_garbled_sentences_keep_their_bytes():
    assert texts(b"$$T,1,\xff\xfe cut" + SENTENCE.encode()) == [
        b"$$T,1,\xff\xfe cut\n",
        SENTENCE.encode(),
    ]


def test_noise_is_skipped_and_blank_lines_are_not_even_counted():
    assert [found is None for _, found in records(f"hiss\n\n{LINE}\n$$ hiss\n")] == [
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
def test_midnight_rolls_the_date_and_a_garbled_time_does_not(times, expected):
    assert days(times) == expected


def test_a_gps_with_no_fix_does_not_roll_the_date():
    fixed, lost = sentence("T,1,14:00:00,51.5,-0.1,9"), sentence("T,1,00:00:07,0.0,0.0,0")
    found = messages(fixed * 3 + lost * 9 + fixed)
    assert {message["time_created"][:10] for message in found} == {"2020-06-01"}


@given(st.integers(0, 86399), st.lists(st.integers(0, 4 * 3600), max_size=30))
def test_any_run_of_times_is_dated_rightly(first, gaps):
    moments = [datetime(2020, 6, 1, tzinfo=UTC) + timedelta(seconds=first)]
    for gap in gaps:
        moments.append(moments[-1] + timedelta(seconds=gap))
    assert days(f"{moment:%H%M%S}" for moment in moments) == [moment.day for moment in moments]


def test_a_stamp_keeps_its_offset_and_a_repeat_its_first_time():
    found = messages(f"2020-01-02T09:00:00.5+13:00 {LINE}\n2020-01-02 09:00:05 {LINE}")
    assert [message["time_created"] for message in found] == ["2020-01-02T09:00:00+13:00"] * 2


def test_without_a_date_the_day_comes_from_the_line_the_file_or_the_clock():
    saved = datetime(2019, 3, 4, 20, tzinfo=UTC)
    now = datetime.now(UTC)
    live = sentence(f"T,1,{now:%H:%M:%S},51.5,-0.1,100")
    found = [
        *messages(f"2018-01-02 12:00:01 {LINE}"),
        *messages(LINE, day=None, saved=saved),
        *messages(live, day=None),
    ]
    assert [m["time_created"][:10] for m in found] == ["2018-01-02", "2019-03-04", f"{now:%F}"]


@pytest.mark.parametrize(
    "content",
    [
        f'time,_sentence,_receivers\n12:00:00,"{LINE}","A,B"\n',
        f'\ufeffFlight 7\r\n\r\n"_Receivers";"_SENTENCE"\r\n;\r\nA, B;"{LINE}\n"\r\n',
        f"sep=\t\n_sentence\tList of receivers\tn\n{LINE}\tA,B\t1\n\t\tTotal 1\n",
        f'Sentence Id,Sentence,Receivers\n1,"{LINE}","A,B"',
        f'_sentence, _receivers\n"{LINE}", "A,B"',
    ],
)
def test_a_csv_export_gives_a_reception_for_each_receiver(content):
    time = {"time_created": "2020-06-01T12:00:00Z"}
    assert messages(content, callsign=None) == [received(callsign=c, **time) for c in "AB"]


def test_a_csv_row_that_lost_its_quotes_is_refused_with_its_line():
    [(line, found)] = records(f"_sentence,_receivers\n\n{LINE},A\n")
    assert (line, "needs quotes" in found.reason) == (3, True)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_dump_becomes_messages(indent):
    data = {"_raw": raw(LINE), "_parsed": True, "time": {"hour": 12, "minute": 0, "second": 0}}
    doc = {
        "type": "payload_telemetry",
        "data": data,
        "receivers": {"A": {"time_created": 1300000000}},
    }
    rows = [{"doc": doc}, {"doc": {"type": "flight"}}, {"doc": None}, {"key": 1}]
    heard, parsed, problem = messages(json.dumps({"total_rows": 4, "rows": rows}, indent=indent))
    assert (heard["callsign"], heard["time_created"], parsed["data"]["_parsed"]) == (
        "A",
        1300000000,
        True,
    )
    assert "include_docs" in problem.reason


@pytest.mark.parametrize(
    "write",
    [
        lambda items: "\r\n\r\n".join(map(json.dumps, items)),
        lambda items: "\n".join(json.dumps(item, indent=1) for item in items),
        json.dumps,
        lambda items: f"# From the club\n```json\n{json.dumps(items)}\n```\n",
    ],
)
def test_messages_may_be_lines_or_a_list(write):
    items = [received(callsign=c) for c in "AB"]
    assert messages(write(items)) == items


def test_a_broken_json_line_is_refused_and_the_rest_read():
    good = json.dumps(received())
    found = records(f"{{oops\n{good}\n[1]\n" + '{"a": "' + "x" * 2_500_000 + f'"}}\n{good}')
    assert [(line, isinstance(f, Unreadable)) for line, f in found] == [
        (1, True), (2, False), (3, True), (4, True), (5, False),
    ]  # fmt: skip


@pytest.mark.parametrize("tail", [', {"type', ', {"a":' + "[" * 500_000], ids=["cut", "deep"])
def test_a_list_that_goes_wrong_keeps_what_came_before(tail):
    good, problem = messages("[" + json.dumps(received()) + tail)
    assert (good, "stopped here" in problem.reason) == (received(), True)


@pytest.mark.parametrize(
    ("content", "cause"), [(LINE, "--callsign"), ("a,b\n1,2\n", "found no sentence")]
)
def test_a_file_that_cannot_be_used_says_why(content, cause):
    with pytest.raises(SkyloftError, match=cause):
        records(content, callsign=None)

"""Messages, habitat's dumps, and its CSV exports and our own."""

import json
from datetime import date

import pytest

from skyloft.receivers.sondehub import BadRecord
from tests.receivers.files import Reader, point, readings, text
from tests.support import SENTENCE, raw, received, sentence

LINE = SENTENCE.strip()


@pytest.fixture
def read(database):
    return Reader(database, callsign="ME", day=date(2020, 6, 1))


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
def test_a_csv_export_gives_a_reception_for_each_receiver(read, content):
    time = {"time_created": "2020-06-01T12:00:00Z"}
    assert read.messages(content, callsign=None) == [received(callsign=c, **time) for c in "AB"]


def test_a_csv_row_that_lost_its_quotes_is_refused_with_its_line(read):
    [(line, found)] = read.records(f"_sentence,_receivers\n\n{LINE},A\n")
    assert (line, "needs quotes" in str(found)) == (3, True)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_dump_becomes_messages(read, indent):
    data = {"_raw": raw(LINE), "_parsed": True, "time": {"hour": 12, "minute": 0, "second": 0}}
    doc = {
        "type": "payload_telemetry",
        "data": data,
        "receivers": {"A": {"time_created": 1300000000}},
    }
    rows = [{"doc": doc}, {"doc": None}, {"key": 1}]
    heard, parsed, problem = read.messages(
        json.dumps({"total_rows": 4, "rows": rows}, indent=indent)
    )
    assert (heard["callsign"], heard["time_created"], parsed["data"]["_parsed"]) == (
        "A",
        1300000000,
        True,
    )
    assert "include_docs" in str(problem)


@pytest.mark.parametrize(
    "write",
    [
        lambda items: "\r\n\r\n".join(map(json.dumps, items)),
        lambda items: "\n".join(json.dumps(item, indent=1) for item in items),
        json.dumps,
        lambda items: f"# From the club\n```json\n{json.dumps(items)}\n```\n",
    ],
)
def test_messages_may_be_lines_or_a_list(read, write):
    items = [received(callsign=c) for c in "AB"]
    assert read.messages(write(items)) == items


def test_a_broken_json_line_is_refused_and_the_rest_read(read):
    good = json.dumps(received())
    found = read.records(f"{{oops\n{good}\n[1]\n" + '{"a": "' + "x" * 2_500_000 + f'"}}\n{good}')
    assert [(line, isinstance(f, BadRecord)) for line, f in found] == [
        (1, True), (2, False), (3, True), (4, True), (5, False),
    ]  # fmt: skip


@pytest.mark.parametrize("tail", [', {"type', ', {"a":' + "[" * 500_000], ids=["cut", "deep"])
def test_a_list_that_goes_wrong_keeps_what_came_before(read, tail):
    good, problem = read.messages("[" + json.dumps(received()) + tail)
    assert (good, "stopped here" in str(problem)) == (received(), True)


def test_a_row_of_totals_is_no_sentence(read):
    table = f'_sentence,_receivers,altitude\n"{LINE}",A,100\nTotal,,100\n'
    assert [found and text(found) for _, found in read.records(table)] == [SENTENCE.encode(), None]


def test_our_own_export_gives_back_its_sentences_and_its_records(read):
    lost = sentence("T,0,00:00:00,0,0,0").strip()
    table = (
        "time,elapsed,latitude,longitude,altitude,ascent_rate,temp (°C),note,receivers,_sentence\n"
        f'2020-06-03T11:59:00Z,-60,,,,,3,,A,"{lost}"\n'
        f'2020-06-03T12:00:00Z,0,51.5,-0.1,100,5,2,,A,"{LINE}"\n'
        '2020-06-03T12:00:10Z,10,51.6,-0.2,99000,5,-1.5,\'=1,"A, B",\n'
    )
    no_fix, fix, first, second = read.messages(table, payload="T", day=None)
    assert [m["time_created"] for m in (no_fix, fix)] == [
        "2020-06-03T11:59:00Z",
        "2020-06-03T12:00:00Z",
    ]
    assert point(first) == ("T", "2020-06-03T12:00:10Z", 51.6, -0.2, 99000)
    assert (readings(second), second["callsign"]) == ({"temp (°C)": -1.5, "note": "=1"}, "B")


def test_what_a_configuration_parsed_is_left_for_it_to_parse_again(read):
    data = {"_raw": raw(LINE), "_protocol": "UKHAS", "temp": 3}
    doc = {"type": "payload_telemetry", "data": data, "receivers": {"A": {}}}
    found = read.messages(json.dumps(doc | {"parsed": {"fields": ["_protocol", "temp"]}}))
    assert [message["type"] for message in found] == ["RECEIVED_TELEM"]

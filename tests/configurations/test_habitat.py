"""habitat's configurations and flights. `benchmarks/parity` compares the parser with habitat's."""

import json

import pytest

from benchmarks.parity.pairs import checksum
from tests.configurations.builders import add, configuration, field, flight, hear, step, usual
from tests.support import doc_id, raw, run, sentence

BODY = "KITE,7,09:05:03,5207.2345,-00012.3400,1200,3712"
FAILS = object()


def parsed(archive, doc, text):
    stored = {"_id": "x", "data": {"_raw": raw(text)}, "receivers": {"M0XYZ": {}}}
    body = {"configurations": [doc | {"version": "1"}], "docs": [stored]}
    return archive.database.call("archive", "parse", body)["docs"][0]["data"]


@pytest.mark.parametrize(
    ("kind", "sum"),
    [("xor", "36"), ("crc16-ccitt", "bfbc"), ("fletcher-16", "890B"), ("fletcher-16-256", "801C")],
)
def test_each_checksum_is_checked(common, kind, sum):
    scale = step("numeric_scale", source="battery", factor=0.001, round=3)
    fields = [*usual("ddmm.mmmm"), field("battery")]
    doc = configuration("KITE", fields, checksum=kind, filters={"post": [scale]})
    for text in (f"$${BODY}*{sum}\n", f"$$${BODY}*{sum}\r\n", f"$${BODY}*{sum}"):
        assert parsed(common, doc, text) == {
            "_raw": raw(text),
            "_protocol": "UKHAS",
            "payload": "KITE",
            "sentence_id": 7,
            "time": "09:05:03",
            "latitude": 52.120575,
            "longitude": -0.2056667,
            "altitude": 1200,
            "battery": 3.71,
        }
    assert list(parsed(common, doc, f"$${BODY}1*{sum}\n")) == ["_raw"]


MINUTES = {"sensor": "stdtelem.coordinate", "format": "ddmm.mm"}
DEGREES = {"sensor": "stdtelem.coordinate", "format": "dd.dd"}
HOTFIX = {
    "type": "hotfix",
    "code": "data['x'] = 0; return data",
    "signature": "",
    "certificate": "",
}
PAD = step("zero_pad_coordinates", fields=["x"])


@pytest.mark.parametrize(
    ("options", "post", "text", "value"),
    [
        ({"base": 16}, [], "0x1F", 31),
        ({}, [], "1.0", FAILS),
        ({}, [], "", FAILS),
        ({"optional": True}, [], "", None),
        ({}, [], "9007199254740993", "9007199254740993"),
        ({"sensor": "base.ascii_float"}, [], "1e3", 1000),
        ({"sensor": "base.ascii_float"}, [], "nan", FAILS),
        ({"sensor": "base.constant", "expect": "OK"}, [], "NO", FAILS),
        ({"sensor": "stdtelem.time"}, [], "0905", "09:05:00"),
        ({"sensor": "stdtelem.time"}, [], "09:05:61", FAILS),
        (MINUTES, [], "-12.34", -0.20567),
        (MINUTES, [], "5230", 52.5),
        (MINUTES, [], "-5275.0", FAILS),
        ({}, [step("numeric_scale", source="x", factor=1, round=2)], "125", 130),
        ({}, [step("numeric_scale", source="x"), step("unknown"), HOTFIX], "125", 125),
        ({}, [step("simple_map", source="x", map={"1": "on"})], "1", "on"),
        (
            {"sensor": "base.string"},
            [step("simple_map", source="x", map={})],
            "toString",
            "toString",
        ),
        (DEGREES, [PAD], "51.120", 51.0012),
        (DEGREES, [PAD], "-0.5", -0.00005),
    ],
)
def test_sensors_and_filters(common, options, post, text, value):
    doc = configuration("A", [field("x") | options], filters={"post": post})
    assert parsed(common, doc, sentence(f"A,{text}")).get("x", FAILS) == value


@pytest.mark.parametrize(
    ("post", "invalid"),
    [
        (step("invalid_always"), True),
        (step("invalid_location_zero"), True),
        (step("invalid_gps_lock", source="altitude", ok=[1]), False),
        (step("invalid_gps_lock", source="altitude", ok=["1"]), True),
    ],
)
def test_filters_that_mark_a_fix_invalid(common, post, invalid):
    doc = configuration("A", usual(), filters={"post": [post]})
    assert ("_fix_invalid" in parsed(common, doc, sentence("A,1,12:00,0,0,1"))) == invalid


def test_intermediate_filters_renew_only_a_checksum_that_held(common):
    kind, body = "fletcher-16-256", "A;8;9:5:3"
    steps = [step(name, checksum=kind) for name in ("semicolons_to_commas", "zero_pad_times")]
    doc = configuration("A", usual()[:2], checksum=kind, filters={"intermediate": steps})
    assert parsed(common, doc, f"$${body}{checksum(kind, body)}\n")["time"] == "09:05:03"
    assert "time" not in parsed(common, doc, f"$${body}*0000\n")


def test_a_flight_chooses_by_when_the_sentence_was_sent_and_else_the_newest_does(common, name):
    def named(word, created):
        return configuration(name, [*usual(), field(word)], f"{name}-{word}", created)

    add(
        common,
        named("flown", "2020-01-01T00:00:00Z"),
        named("newest", "2022-01-01T00:00:00Z"),
        named("future", "2099-01-01T00:00:00Z"),
        flight(f"{name}-1", ["missing", f"{name}-flown"]),
        flight(f"{name}-2", [f"{name}-flown"], "2021-03-08", approved=False),
    )
    for day, word in ((6, "flown"), (8, "newest")):
        text = sentence(f"{name},{day},09:05:03,51.5,-0.1,100,1")
        assert word in hear(common, text, f"2021-03-0{day}T09:05:04Z")
    common.configurations.set(name, "chosen", wait=False)
    assert "chosen" in hear(common, sentence(f"{name},9,09:05:03,51.5,-0.1,100,1"))


def test_ingest_stores_a_dump_parses_what_is_there_and_names_the_flight(
    common, common_settings, name
):
    texts = [f"{name},1,09:05:00,50.99990,-1.50000,1000", f"{name},2,09:05:10,51.9,-1.50010,1050"]
    for text in texts:
        hear(common, sentence(text))
    doc = configuration(name, usual(), filters={"post": [HOTFIX, step("zero_pad_coordinates")]})
    rows = [{"doc": each | {"_rev": "3-abc"}} for each in (flight(name, [doc["_id"]]), doc)]
    done = run(common_settings, "ingest", "-", input=json.dumps({"rows": rows}))
    assert done.stdout.startswith("2 created")
    assert "hotfix code, which is never run" in done.stderr
    assert [point.latitude for point in common.track(name)] == [50.9999, 51.00009]
    assert [each.name for each in common.flights(name)] == [f"Flight {name}"]
    assert common.configurations.add([doc])[0].result == "unchanged"


def test_a_result_that_could_not_be_stored_does_not_cost_the_sentence(common, name):
    add(common, configuration(name, [field("latitude")]))
    assert hear(common, text := sentence(f"{name},91")) == {}
    assert "latitude" in common.get(doc_id(text))["parsed"]["error"]


def test_a_log_can_be_dated_by_sentences_that_only_a_configuration_decodes(common, name):
    add(common, configuration(name, usual(), checksum="none"))
    decoded = common.configurations.decode([raw(f"$${name},1,00:00:05,51.5,-0.1,100\n")])
    assert (decoded["payloads"], decoded["times"]) == ([name], [5000])


def test_removing_one_payload_leaves_the_others_in_its_document(common, name):
    doc = configuration(name, [field("x")])
    other = doc["sentences"][0] | {"callsign": f"{name}B"}
    add(common, doc | {"sentences": [*doc["sentences"], other]})
    assert common.configurations.remove(name) == 1
    assert common.get(doc["_id"])["sentences"] == [other]

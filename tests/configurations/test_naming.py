"""Naming fields with `payload set`, correcting them, and taking them back."""

import csv
import json
from datetime import UTC, datetime

import pytest

from skyloft import SkyloftError
from tests.configurations.builders import data_of, hear
from tests.support import doc_id, run, sentence, telem

UKHAS = {"_protocol": "UKHAS"}


def line(name, rest, count=1):
    return sentence(f"{name},{count},09:05:03,51.5,-0.1,100,{rest}")


def test_the_commands_name_correct_and_remove(common, common_settings, name):
    text = line(name, "-12.5,3712")
    hear(common, text)
    before = common.get(doc_id(text))
    said = run(common_settings, "payload", "set", name, "--fields", "tmep:°C,battery:V*0.001")
    assert text.strip() in said.stdout
    assert "battery  3.712  V" in said.stdout

    common.configurations.set(name, "temperature:°C,battery:V*0.001")
    [row] = csv.DictReader(
        run(common_settings, "track", name, "--format", "csv").stdout.splitlines()
    )
    assert (row["temperature (°C)"], row["battery (V)"]) == ("-12.5", "3.712")
    assert "tmep" not in json.dumps([row, common.get(doc_id(text))])

    assert run(common_settings, "payload", "remove", name).returncode == 0
    assert common.get(doc_id(text)) | {"_rev": 0} == before | {"_rev": 0}


def test_numbers_become_numbers_and_the_rest_stays_text(common, name):
    common.configurations.set(name, "a,b,_,c*2,d,e,constructor,f:K*0.1-273.15", wait=False)
    values = {"a": 7, "b": "2242E214", "c": "n/a", "e": 0.0015, "constructor": "é", "f": -0.05}
    assert hear(common, line(name, "007,2242E214,9,n/a,,1.5e-3,é,2731")) == UKHAS | values


def test_a_sentence_with_no_fix_gets_its_names_too(common, name):
    common.configurations.set(name, "battery", wait=False)
    text = sentence(f"{name},00000,!!:!!:!!,!!.!!!!!!,!!!.!!!!!!,!!!!!,3.7")
    assert hear(common, text) == UKHAS | {"battery": 3.7}


def test_a_sentence_that_does_not_fit_is_kept_and_counted(common, name):
    hear(common, line(name, "1,2"))
    hear(common, line(name, "1,2,3", count=2))
    hear(common, line(name, "1,2", count=0).replace("100", "101"), at="2021-03-06T09:00:00Z")
    report = common.configurations.set(name, "a,b")
    assert "3 fields after the altitude, but the configuration has 2" in report.problem
    assert (report.failures, report.latest_failure) == (2, report.problem)
    assert common.count(name) == 2
    assert common.configurations.remove(name) == 1
    assert common.configurations.show(name).failures == 0


def test_a_sentence_in_another_order_and_with_no_checksum_gets_its_point(common, name):
    texts = [f"$${name},09:05:03,1000,-00012.3400,5207.2345,21\n", f"$${name},09:05:04,,,,22\n"]
    hear(common, texts[0])
    fields = "time,altitude*0.3048,longitude,latitude,temperature"
    common.configurations.set(name, fields, checksum="none")
    [point] = common.track(name)
    assert (point.latitude, point.longitude, point.altitude) == (52.120575, -0.20566667, 304.8)
    assert hear(common, texts[1])["temperature"] == 22
    assert common.count(name) == 1
    common.configurations.remove(name)
    assert [data_of(common, text) for text in texts] == [{}, {}]


def test_sensors_are_not_taken_for_a_position(common, name):
    common.configurations.set(name, "count,time,a,b,c", whole=True, wait=False)
    assert hear(common, sentence(f"{name},1,09:05:03,21.5,45.2,1013"))["b"] == 45.2
    assert common.count(name) == 0


def test_old_flights_keep_their_names(common, name):
    old, new, again = line(name, "1,2"), line(name, "3", 2), datetime(2021, 6, 1, tzinfo=UTC)
    hear(common, old)
    hear(common, new, at="2021-06-01T09:05:04Z")
    common.configurations.set(name, "ozone:ppb", again)
    assert common.configurations.set(name, "a:V,b").parsed == {"a": 1, "b": 2}
    assert [data_of(common, old), data_of(common, new)] == [
        UKHAS | {"a": 1, "b": 2},
        UKHAS | {"ozone": 3},
    ]
    moment = int(again.timestamp() * 1000)
    assert common.configurations.units(name, moment - 1) == {"a": "V", "b": ""}
    assert common.configurations.units(name, moment) == {"ozone": "ppb"}
    assert common.configurations.remove(name, again) == 1
    assert common.configurations.show(name).failures == 1


def test_what_a_message_brought_is_never_overwritten_or_taken_back(common, name):
    first, last = line(name, "1,2"), line(name, "1,2", 2)
    common.add(telem(first, a=5, payload="Renamed"))
    hear(common, last)
    common.configurations.set(name, "a,b")
    # The value is the configuration's own, but from now on it is the message's.
    assert common.add(telem(last, None, a=1, payload="Renamed")).result == "updated"
    assert data_of(common, last)["b"] == 2
    common.configurations.remove(name)
    assert data_of(common, first) == UKHAS | {"a": 5, "payload": "Renamed"}
    assert data_of(common, last) == UKHAS | {"a": 1, "payload": "Renamed"}


@pytest.mark.parametrize(
    ("fields", "said"), [("a,a", '"a" twice'), ("a,_raw", r"fields\[1\].name")]
)
def test_a_bad_name_is_refused(common, name, fields, said):
    with pytest.raises(SkyloftError, match=said):
        common.configurations.set(name, fields, wait=False)


def test_a_name_in_the_wrong_case_is_pointed_out(common, name):
    hear(common, line(name, "1"))
    assert name in common.configurations.show(name.lower()).warnings[0]

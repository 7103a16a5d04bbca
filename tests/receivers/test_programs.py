"""The files of SondeHub, Horus-GUI, chasemapper and APRS programs."""

import json
from datetime import UTC, date, datetime

import pytest

from skyloft.receivers.files.records import BadFile
from tests.receivers.files import Reader, point, readings, text
from tests.support import sentence

TIME = "2024-03-05T14:06:07Z"
POINT = ("K1", TIME, 45.5, -7.25, 1200)
SAVED = datetime(2024, 4, 1, tzinfo=UTC)
STORED = {
    "datetime": "2024-03-05T14:06:07.000000Z",
    "payload_callsign": "K1",
    "lat": 45.5,
    "lon": -7.25,
    "alt": 1200,
    "batt": 2.9,
    "upload_time": "2024-03-05T14:06:12.5",
    "uploader_callsign": "RX",
    "frequency": 434.2,
    "snr": 7.5,
    "uploader_position": "45.0,-7.0",
    "raw": "12E4",
}
PACKET = {"time": "14:06:07", "callsign": "K1", "latitude": 45.5, "longitude": -7.25}


@pytest.fixture
def read():
    return Reader(None, callsign="ME", day=date(2024, 3, 5))


def quoted(*cells):
    return ",".join('"{}"'.format(str(cell).replace('"', '""')) for cell in cells) + "\n"


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([STORED]),
        json.dumps([STORED], indent=2, sort_keys=True),
        quoted(*STORED) + quoted(*STORED.values()),
        quoted("datetime", "_source", "lat") + quoted("2024-03-06 01:06", json.dumps(STORED), 46),
    ],
    ids=["JSON", "indented", "CSV", "dashboard"],
)
def test_sondehubs_exports_give_the_same_reception(read, content):
    [message] = read.messages(content, callsign=None, day=None)
    assert (point(message), message["callsign"]) == (POINT, "RX")
    signal = {"snr": 7.5, "frequency": 434_200_000, "packet": "12E4"}
    assert message["metadata"] == signal | {"readings": {"batt": 2.9}}


def test_a_sondehub_export_that_lacks_a_column_is_refused_whole(read):
    record = {name: value for name, value in STORED.items() if name != "lon"}
    record["raw"] = sentence("K1,1,14:06:07,45.5,-7.25,1200").strip()
    with pytest.raises(BadFile, match="no column for the longitude"):
        read.messages(quoted(*record) + quoted(*record.values()))


def test_horus_guis_json_gives_the_sentence_that_its_log_has(read):
    line = sentence("K1,7,14:06:07,45.50000,-7.25000,1200")
    extra = {"altitude": 1200, "battery_voltage": 2.9, "f_centre": 434.2e6, "snr": float("nan")}
    content = json.dumps(PACKET | extra | {"ukhas_str": line.strip(), "crc_ok": True})
    [message] = read.messages(content, name="logs/20240304-235000_K1.json", day=date(2024, 3, 5))
    assert (text(message), point(message)) == (line.encode(), POINT)
    assert (readings(message), message["metadata"]["frequency"]) == ({"batt": 2.9}, 434_200_000)


def test_horus_guis_rows_are_read_by_their_own_keys_and_dated_by_the_files_name(read):
    content = (
        "time,callsign,latitude,longitude,altitude,battery_voltage,modulation,snr\r\r\n"
        "23:59:58,K1,45.5,-7.25,1200,2.9,Horus Binary v2,9\r\r\n"
        "00:00:03,K1,45.5,-7.25,1210,2.8,434200000,Horus Binary v2,8\r\r\n"
        "00:00:08,K1,45.5,-7.25,1220,100,RTTY,7\r\r\n"
    )
    found = read.messages(content, name="logs/20240305-000001_K1.csv", day=None, saved=SAVED)
    assert [point(message)[1][8:16] for message in found] == ["04T23:59", "05T00:00", "05T00:00"]
    entries = [message.get("metadata", {}) for message in found]
    assert [(entry.get("snr"), entry.get("readings")) for entry in entries] == [
        (9, {"batt": 2.9}),
        (8, {"batt": 2.8}),
        (None, None),
    ]


def test_the_day_of_a_record_is_never_guessed(read):
    with pytest.raises(BadFile, match=r"line 1: .*--date"):
        read.messages(json.dumps(PACKET), day=None, saved=SAVED)


def test_chasemappers_log_gives_the_payload_and_the_car(read):
    place = {"time": "2024-03-05T14:06:07+00:00", "lat": 45.5, "lon": -7.25, "alt": 1200}
    entries = [
        {"log_type": "PREDICTION", "callsign": "K1", "pred_path": [[45, 7, 0]]},
        {"log_type": "BALLOON TELEMETRY", "callsign": "K1", "sats": 9, "temp": -1, **place},
        {"log_type": "CAR POSITION", "comment": "CAR", **place},
    ]
    payload, car = read.messages("\n".join(map(json.dumps, entries)))
    assert (point(payload), readings(payload)) == (POINT, {"sats": 9})
    assert (car["data"]["callsign"], car["data"]["chase"]) == ("ME", True)


PLACE = "4530.00N/00715.00WO090/010/A=003937"


@pytest.mark.parametrize(
    ("content", "receiver"),
    [
        (f"2024-03-05 14:06:09 UTC: K1>APRS,WIDE2-1,qAR,GATE:/140607h{PLACE}", "GATE"),
        (
            f"2024-03-05\xa009:06:07\xa0EST: K1>APRS,qAO,GATE:!{PLACE} [Rate limited (< 5 sec)]",
            "GATE",
        ),
        (f"2024-03-06 01:06:09 K1>APRS:@140607h{PLACE}", "ME"),
        (f"K1 audio level = 50(14/14)\n[0.3 14:06:07] K1>APRS,WIDE2-1:={PLACE}<0x0d>", "ME"),
        (f"# aprsc\nK1>APRS,qAR,GATE:>Launched\nK1>APRS,qAR,GATE:/140607h{PLACE}", "GATE"),
        (f"1709647567,GATE>APRS:}}K1>APRS,TCPIP:!{PLACE}", "GATE"),
        (f"RX>APRS:;K1       *140607h{PLACE}", "ME"),
        (
            "chan,utime,isotime,source,heard,name,latitude,longitude,speed,course,altitude\n"
            f"0,1709647567,{TIME},K1,K1,K1,45.5,-7.25,10.0,90.0,1200.0\n0,1709647568,,K1,K1,K1,,,,,",
            "ME",
        ),
    ],
)
def test_aprs_logs_give_the_packets_time_place_and_receiver(read, content, receiver):
    [message] = read.messages(content)
    assert (point(message), message["callsign"]) == (POINT, receiver)
    assert readings(message) == {"heading": 90, "speed": 18.5}


def test_an_aprs_packet_that_comes_again_by_another_route_is_one_transmission(read):
    lines = [("14:06:07", "A", "3937"), ("14:06:30", "B", "3937"), ("14:07:07", "A", "4900")]
    lines += [("15:00:00", "C", "3937"), ("15:01:00", "A", "4900")]
    log = "\n".join(
        f"2024-03-05 {time} UTC: K1>APRS,qAR,{gate}:!{PLACE[:-4]}{feet}"
        for time, gate, feet in lines
    )
    times = [time[11:19] for _, time, *_ in read.points(log)]
    assert times == ["14:06:07", "14:06:07", "14:07:07", "14:06:07", "15:01:00"]


@pytest.mark.parametrize(
    ("stamp", "time"),
    [
        ("", "07T14:06:00"),
        ("2024-03-07 14:06:09Z ", "07T14:06:00"),
        ("2024-03-07 18:00:00Z ", "07T18:00:00"),
    ],
)
def test_an_aprs_day_and_minute_is_used_unless_it_is_stale(read, stamp, time):
    [found] = read.points(f"{stamp}K1>APRS:/071406z{PLACE}")
    assert found[1] == f"2024-03-{time}Z"


def test_payload_picks_one_station_from_an_aprs_log(read):
    log = f"HOME>APRS:/140607h{PLACE}\nK1>APRS:/140607h{PLACE}"
    assert read.points(log, payload="k1") == [POINT]
    with pytest.raises(BadFile, match="APRS log, but it holds no sentence or position of K2"):
        read.points(log, payload="K2")


def test_an_aprs_packet_with_no_time_at_all_is_refused(read):
    [reason] = read.points(f"K1>APRS:!{PLACE}", saved=SAVED)
    assert "neither the packet nor its line has a time" in reason

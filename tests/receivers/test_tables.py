"""Plain tables, as SD cards and spreadsheets hold them."""

import csv
import io
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyloft.receivers.files.records import BadFile
from tests.receivers.files import Reader, readings

HEADER = "time,lat,lon,alt"
TIME = "2024-03-05T14:06:07Z"
ROW = f"{TIME},45.5,-7.25,1200"
POINT = ("P", TIME, 45.5, -7.25, 1200)
DAY = date(2024, 3, 5)


@pytest.fixture
def read():
    return Reader(None, payload="P")


def climb(rate, minutes, header=HEADER):
    start = datetime(2024, 3, 5, 14, tzinfo=UTC)
    times = (start + timedelta(seconds=20 * n) for n in range(minutes * 3))
    rows = (f"{time:%FT%TZ},45.5,-7.25,{rate * 20 * n}" for n, time in enumerate(times))
    return "\n".join([header, *rows, ""])


@pytest.mark.parametrize(
    "table",
    [
        f"{HEADER}\n{ROW}",
        f"\ufeffFlight 7\r\n# Exported today\r\n\r\n{HEADER},\r\n,,,,\r\n{ROW},\r\n",
        f"sep=;\nZeit;Breite;Länge;Höhe\n{TIME};45,5;-7,25;1.200,0".encode("cp1252"),
        f"GPS_Time\tGPSLatitude\tLongitude (deg)\tAltitude [m]\n{TIME}\t45.5\t\u22127.25\t1,200",
        f"# timestamp  lat  lng  height\n{TIME}  45.5  -7.25  1200",
        f"| time | lat | long | ele |\n|---|---|---|---|\n| {TIME} | 45.5 | -7.25 | 1200 |",
        f"Where,,,\n{HEADER}\nUTC,°,°,km\n{TIME},45.5,(7.25),1.2",
        f"{HEADER}\n{HEADER}\n{ROW}\nGPS restarted\nTotal,45.5,-7.25,1200\n{HEADER}\n",
        f"{HEADER}\n{ROW}\n2024-03-05T14:06:08Z,45.5,-7.",
        f"{HEADER}\n{TIME},45.5 N,W7.25,1200 m",
        f"{HEADER}\n{TIME},45°30'00\"N,7° 15.0' W,1200",
        f"{HEADER}\n{TIME},4530.0000N,00715.0000W,1200",
        f"{HEADER}\n{TIME},4530.0,-715.0,1200",
        f"time,lat,a,lon,b,alt\n{TIME},4530.00,N,00715.00,W,1200",
        f"time,lat,lon (°W),alt\n{TIME},45.5,7.25,1200",
        f"{HEADER}\n{TIME},455000000,-72500000,1200",
        f"time,lat_e5,lon_e5,alt_mm\n{TIME},4550000,-725000,1200000",
        f"time,lat,lon,baro alt,gps alt (ft)\n{TIME},45.5,352.75,9,3937.008",
    ],
)
def test_a_table_gives_its_point_however_it_was_saved(read, table):
    assert read.points(table) == [POINT]


@pytest.mark.parametrize(
    ("names", "cells", "options"),
    [
        ("time", "2024-03-05 14:06:07", {}),
        ("time", "2024-03-05 19:36:07+05:30", {}),
        ("time", "2024-03-05 09:06:07 EST", {}),
        ("time", "2024-03-05 16:06:07 UTC+2", {}),
        ("Time (EST)", "2024-03-05 09:06:07", {}),
        ("local time", "2024-03-05 15:06:07", {"zone": ZoneInfo("Europe/Paris")}),
        ("local time,utc", "09:06:07,2024-03-05 14:06:07", {}),
        ("time", "5 Mar 2024 2:06:07 PM", {}),
        ("time", "Tue Mar 5 14:06:07 UTC 2024", {}),
        ("time", "05.03.2024 14:06:07", {}),
        ("time", "2024-03-05 15:06:07 Europe/Paris", {}),
        ("gps_date,gps_time", "50324,14060700", {"day": DAY}),
        ("time", "20240305T140607Z", {}),
        ("timestamp", "1709647567", {}),
        ("timestamp", "1709647567000", {}),
        ("time", "45356.587581", {}),
        ("date,time", "2024/03/05,14:6:7", {}),
        ("date,time", "45356,14:06:07", {}),
        ("date,time", "3/5/2024,14:06:07", {"day": DAY}),
        ("date,time", "050324,140607.00", {"day": DAY}),
        ("date (dd/mm/yyyy),time", "05/03/2024,14:06:07", {}),
        ("year,month,day,hour,minute,second", "24,3,5,14,6,7", {}),
        ("time (s),utc", "12,14:06:07", {"day": DAY}),
        ("time", "09:06:07", {"day": DAY, "zone": ZoneInfo("America/New_York")}),
    ],
)
def test_a_time_may_be_written_in_many_ways(read, names, cells, options):
    assert read.points(f"{names},lat,lon,alt\n{cells},45.5,-7.25,1200", **options) == [POINT]


@pytest.mark.parametrize(
    ("times", "days"),
    [
        (["05/03/2024 14:00", "13/03/2024 14:00"], ["03-05", "03-13"]),
        (["05/03/2024 14:00", "05/13/2024 14:00"], ["05-03", "05-13"]),
        (["05/03/2024 23:59", "06/03/2024 00:01"], ["03-05", "03-06"]),
    ],
)
def test_a_later_row_can_show_whether_the_day_is_first(read, times, days):
    table = HEADER + "".join(f"\n{time},45.5,-7.25,1200" for time in times)
    assert [time[5:10] for _, time, *_ in read.points(table)] == days


@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
def test_times_of_day_roll_over_midnight(read, step):
    rows = [f"\n{time},45.5,-7.25,1200" for time in ("23:58:00", "23:59:00", "00:01:00")]
    found = read.points(HEADER + "".join(rows[::step]), day=DAY)[::step]
    assert [time[8:16] for _, time, *_ in found] == ["05T23:58", "05T23:59", "06T00:01"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (f"{HEADER}\n05/03/2024 14:00,45.5,7.2,9", "line 2.*'05/03/2024'.*--date 2024-03-05 or"),
        (f"{HEADER}\n14:00:00,45.5,7.2,9", "line 2.*14:00:00 has no date.*--date"),
        (f"{HEADER}\n2024-03-05 14:00 IST,45.5,7.2,9", "line 2.*'IST'.*--timezone"),
        ("local time,lat,lon,alt\n2024-03-05 14:00,45.5,7.2,9", "line 2.*--timezone"),
        (f"{HEADER}\n{TIME},45500000,7250000,9", "line 2.*45500000.*--coordinates 1e6 or"),
        (f"{HEADER}\n{ROW}\n{TIME},45.5,7.2,98000", "line 3.*98000.*--altitude-unit ft"),
        (climb(16, 30), "too fast for metres.*--altitude-unit"),
        (f"{HEADER},Temp (°F)\n{ROW},50", "US units.*--altitude-unit"),
        (f"time,lat,lon,alt (x10)\n{ROW}", "'x10'.*--altitude-unit"),
        (f"time,lat,alt\n{TIME},45.5,1200", "columns time, lat, alt, but .* for the longitude"),
        ("lat,lon,alt\n45.5,7.2,1200", "no column for the time"),
        (f"{HEADER}\n{TIME},45.5,7.2,", "column for the altitude is empty"),
        (f"{HEADER}\n,45.5,7.2,9", "column for the time is empty"),
        (f"{HEADER}\n0,45.5,7.2,9\n5,45.5,7.2,9", "line 2 '0' is no time"),
        (f"{HEADER}\n1.71E+09,45.5,7.2,9", "is no time"),
        (f"{HEADER}\n{TIME},0,0,0", "no row has a position"),
        (HEADER, "no rows"),
        (f'{HEADER},note\n{ROW},"a\n{ROW},b\n{ROW},c\n', "line 2: a quote is left open"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_table_in_doubt_gives_nothing_and_says_why(read, table, message):
    with pytest.raises(BadFile, match=message):
        next(read.stream(table, saved=datetime(2024, 3, 5, tzinfo=UTC)))


def test_an_option_settles_what_was_in_doubt(read):
    table = f"{HEADER}\n{TIME},45500000,-7250000,100000"
    assert read.points(table, coordinates="1e6", altitude_unit="ft") == [(*POINT[:4], 30480)]


def test_a_usual_climb_is_in_metres_despite_one_wild_value(read):
    table = climb(6, 90).replace(",1200\n", ",65535\n")
    assert read.points(table)[-1][4] == 32280


def test_feet_are_noticed_however_late_the_flight_starts(read):
    ground = f"{ROW}\n" * 20_000
    with pytest.raises(BadFile, match="--altitude-unit"):
        next(read.stream(climb(16, 400, f"{HEADER}\n{ground}")))


def test_the_payload_comes_from_the_option_or_a_column(read):
    table = f"{HEADER},callsign\n{ROW},A\n{ROW},B"
    assert [point[0] for point in read.points(table, payload=None)] == ["A", "B"]
    assert [point[0] for name in "Bb" for point in read.points(table, payload=name)] == ["B", "B"]
    with pytest.raises(BadFile, match="--payload NAME"):
        read.points(f"{HEADER}\n{ROW}", payload=None)


def test_payloads_that_take_turns_in_a_long_table_are_not_mixed(read):
    table = f"{HEADER},callsign\n" + f"{ROW},A\n{ROW}0,B\n" * 3_000
    assert set(read.points(table, payload="B")) == {("B", *POINT[1:4], 12000)}


def test_a_date_that_is_written_only_once_holds_for_the_rows_below(read):
    table = f"date,{HEADER}\n2024-03-05,23:59:00,45.5,7.2,9\n,00:01:00,45.5,7.2,9"
    assert [time[8:16] for _, time, *_ in read.points(table)] == ["05T23:59", "06T00:01"]


def test_a_comment_at_the_end_may_hold_commas(read):
    [message] = read.messages(f"{HEADER},comment\n{ROW},Tracker,227,1.45V")
    assert readings(message) == {"comment": "Tracker,227,1.45V"}


def test_other_columns_become_sensors(read):
    table = f"{HEADER},Temp,Pressure [hPa],note,temp,spare\n,,,m,°C,,,,\n{ROW},-5.5,876,ok,3,NaN"
    [message] = read.messages(table)
    assert readings(message) == {"temp (°C)": -5.5, "pressure (hPa)": 876, "note": "ok", "temp": 3}
    assert message["callsign"] == "P"


def test_a_row_with_no_fix_keeps_its_readings_if_its_time_can_be_believed(read):
    rows = ["00:00:00,0,0,0,1", ",,,,2", "14:06:00,****,****,,3", "14:06:07,45.5,-7.25,1200,4"]
    lost = ("P", "2024-03-05T14:06:00Z", None, None, None)
    assert read.points("\n".join([f"{HEADER},t1", *rows]), day=DAY) == [lost, POINT]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (f"{TIME},about 45,7.2,9", "the latitude 'about 45' is not a number"),
        (f"{TIME},145.5,7.2,9", "145.5, 7.2 is not a latitude"),
        (f"{TIME},45,5,7,2,9", "more cells"),
        ("2024-03-05 25:00:00,45.5,7.2,9", "is not a time"),
        ("2080-01-06 00:00:05,45.5,7.2,9", "is not a date from 1990"),
    ],
)
def test_a_bad_row_costs_only_itself(read, row, reason):
    first, bad, last = read.points(f"{HEADER}\n{ROW}\n{row}\n{ROW}")
    assert (first, reason in bad, last) == (POINT, True, POINT)


def test_a_new_header_starts_a_new_table(read):
    table = f"{HEADER}\n{ROW}\nlon,lat,alt_km,time\n-7.25,45.5,1.2,{TIME}"
    assert read.points(table) == [POINT, POINT]


@given(
    places=st.lists(
        st.tuples(st.integers(1, 89_000), st.integers(-179_000, 179_000), st.integers(0, 40_000)),
        min_size=1,
        max_size=5,
    ),
    order=st.permutations(range(4)),
    separator=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
)
def test_any_separator_order_and_decimal_mark_gives_the_same_points(places, order, separator, mark):
    points = [("P", TIME, north / 1000, east / 1000, height) for north, east, height in places]
    rows = [HEADER.split(","), *([str(v).replace(".", mark) for v in p[1:]] for p in points)]
    table = io.StringIO()
    csv.writer(table, delimiter=separator).writerows([row[n] for n in order] for row in rows)
    assert Reader(None, payload="P").points(table.getvalue()) == points

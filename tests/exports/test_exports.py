"""Each export, opened by an independent reader."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

import fastkml
import geojson
import gpxpy
import pytest
from fastkml.utils import find_all

from skyloft import Archive
from skyloft.flights import exports
from skyloft.flights.exports.selection import select
from skyloft.flights.simulation import simulate
from skyloft.testing.scratch import scratch_databases
from tests.support import fly, received, run, sentence, telem
from tests.web.running import gateway

NOON = datetime(2020, 6, 1, 12, tzinfo=UTC)
NAME = "<b>&'\"]]>"
CALLSIGN = '=HYPERLINK("x")\x1b[2J'
LONGITUDES = [179.997, 179.999, -179.999, -179.997]
FIRST = [(51.5, longitude, 100 * n) for n, longitude in enumerate(LONGITUDES)]
SECOND = [(51.5, 0.00001, 7)]


@pytest.fixture(scope="module")
def flown(shared_settings):
    with Archive(shared_settings) as archive:
        texts = fly(
            archive, NAME, NOON, [0, 100, 200, 300], longitudes=LONGITUDES, callsign=CALLSIGN
        )
        fly(archive, NAME, NOON + timedelta(days=3), [7], longitudes=[0.00001])
        archive.add(telem(texts[2], None, temperature=-5.5, note="@SUM(1)", **{"+1": {"a": "\n"}}))
    return shared_settings


def export(settings, format, *options):
    done = run(settings, "track", NAME, "--format", format, *options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_json(flown):
    points = json.loads(export(flown, "json"))
    assert [(p["latitude"], p["longitude"], p["altitude"]) for p in points] == FIRST + SECOND
    assert (points[0]["time"], points[0]["receivers"]) == ("2020-06-01T12:00:00Z", [CALLSIGN])


def test_csv_has_every_parsed_field_and_no_formula(flown):
    rows = list(csv.DictReader(io.StringIO(export(flown, "csv"))))
    places = [
        tuple(float(row[key]) for key in ("latitude", "longitude", "altitude")) for row in rows
    ]
    assert places == FIRST + SECOND
    assert [row["temperature"] for row in rows] == ["", "", "-5.5", "", ""]
    assert (rows[2]["receivers"], rows[2]["note"]) == ("'" + CALLSIGN, "'@SUM(1)")
    assert rows[2]["'+1.a"] == "\n"


def test_geojson_is_cut_at_the_180th_meridian_and_between_flights(flown):
    collection = geojson.loads(export(flown, "geojson"))
    assert collection.is_valid
    lines = [[(y, x, z) for x, y, z in geojson.utils.coords(f)] for f in collection.features]
    assert lines == [[*FIRST[:2], (51.5, 180, 150)], [(51.5, -180, 150), *FIRST[2:]], SECOND]
    assert [(f.properties["payload"], f.properties["flight"]) for f in collection.features] == [
        (NAME, 1), (NAME, 1), (NAME, 2),
    ]  # fmt: skip


def test_kml(flown):
    document = fastkml.KML.from_string(export(flown, "kml").partition("\n")[2])
    marks = list(find_all(document, of_type=fastkml.Placemark))
    marks = [mark for mark in marks if mark.style_url]
    assert [[(y, x, z) for x, y, z in mark.geometry.coords] for mark in marks] == [FIRST, SECOND]
    assert (document.features[0].name, marks[0].kml_geometry.altitude_mode.value) == (
        NAME,
        "absolute",
    )


def test_gpx(flown):
    text = export(flown, "gpx")
    tracks = gpxpy.parse(text).tracks
    flights = [track.segments[0].points for track in tracks]
    assert [[(p.latitude, p.longitude, p.elevation) for p in flight] for flight in flights] == [
        FIRST,
        SECOND,
    ]
    assert (tracks[0].name, flights[0][0].time, 'lon="0.00001"' in text) == (NAME, NOON, True)


@pytest.fixture(scope="module")
def whole(shared_settings):
    """A flight with a glitch and a sentence with no fix, and a function that exports it."""
    flight = simulate(1, start=NOON, interval=20)
    heard = list(flight.sentences("W"))
    odd = NOON + timedelta(hours=1, seconds=3)
    heard.append((odd, sentence("W,9000,13:00:03,0.0,0.0,0,-71.5,3.1")))
    heard.append((odd, sentence("W,9001,13:00:07,12.3,77.1,48213,-40,3.2")))
    with Archive(shared_settings) as archive:
        archive.add_many(received(text, time_created=time) for time, text in heard)
        archive.configurations.set("W", "temperature:°C,battery:V")

        def export(format, all=False):
            track = select(archive, "W", None, None, archive.flight("W").address, all)
            return b"".join(exports.export(track, format)).decode()

        yield archive.flight("W"), export


def test_the_spreadsheet_has_times_rates_units_and_rows_with_no_fix(whole):
    flight, export = whole
    rows = list(csv.DictReader(io.StringIO(export("csv"))))
    assert list(rows[0])[:5] == ["time", "latitude", "longitude", "altitude", "receivers"]
    assert list(rows[0])[5:9] == ["elapsed", "ascent_rate", "temperature (°C)", "battery (V)"]
    assert float(rows[0]["elapsed"]) == (NOON - flight.launch.time).total_seconds()
    assert 3 < float(rows[100]["ascent_rate"]) < 8
    unplaced = [(row["altitude"], row["temperature (°C)"]) for row in rows if not row["latitude"]]
    assert unplaced == [("", "-71.5"), ("", "-40")]


@pytest.mark.parametrize("format", ["json", "csv"])
def test_all_shows_what_was_left_out_and_why(whole, format):
    text = whole[1](format, all=True)
    rows = json.loads(text) if format == "json" else csv.DictReader(io.StringIO(text))
    assert [float(row["altitude"]) for row in rows if row["left_out"]] == [48213]


def test_kml_and_gpx_mark_the_events(whole):
    flight, export = whole
    events = {"Launch": flight.launch, "Burst": flight.burst, "Landing": flight.landing}
    expected = [(name, at.latitude, at.altitude) for name, at in events.items()]
    waypoints = gpxpy.parse(export("gpx")).waypoints
    assert [(each.name, each.latitude, each.elevation) for each in waypoints] == expected
    document = fastkml.KML.from_string(export("kml").partition("\n")[2])
    _, *pins = find_all(document, of_type=fastkml.Placemark)
    assert [(pin.name, pin.geometry.y, pin.geometry.z) for pin in pins] == expected


def test_the_table_cannot_steer_a_terminal(flown):
    table = export(flown, "table")
    assert (len(table.splitlines()), "\x1b" in table) == (6, False)


@pytest.mark.parametrize(
    ("options", "altitudes"),
    [
        (["--flight", "-1"], [7]),
        (["--flight", "1", "--since", "2020-06-01T13:00:20+01:00"], [200, 300]),
        (["--until", "2020-06-01"], [0, 100, 200, 300]),
        (["--flight", "1", "--since", "2020-06-02"], []),
    ],
)
def test_limits_by_flight_and_time(flown, options, altitudes):
    assert [point["altitude"] for point in json.loads(export(flown, "json", *options))] == altitudes


def test_mistakes_are_explained(flown):
    assert "has 2" in run(flown, "track", NAME, "--flight", "3").stderr
    assert "is not like 2027-01-02" in run(flown, "track", NAME, "--since", "1/6/20").stderr
    assert "did you mean" in run(flown, "track", NAME.upper()).stderr
    assert len(json.loads(run(flown, "flights", NAME, "--json").stdout)) == 2


def test_the_gateway_gives_the_same_files(flown):
    with gateway(flown, "--public") as running:
        reply = running.http.get("/export", params={"payload": NAME, "format": "gpx", "flight": 2})
        mistakes = [
            {"payload": "none"},
            {"payload": NAME, "format": "x"},
            {"payload": NAME, "flight": 9},
        ]
        statuses = [running.http.get("/export", params=query).status_code for query in mistakes]
    assert reply.text == export(flown, "gpx", "--flight", "2")
    assert reply.headers["Content-Disposition"] == 'attachment; filename="_b_______-2020-06-04.gpx"'
    assert statuses == [404, 400, 400]


def test_a_csv_export_can_be_ingested(settings, archive):
    archive.add_many(
        received(sentence("T,1,12:00:00,51.5,-0.1,100"), c, time_created=NOON) for c in "AB"
    )
    with scratch_databases(settings) as other:
        run(other, "ingest", "-", input=run(settings, "track", "T", "--format", "csv").stdout)
        assert list(Archive(other).track("T")) == list(archive.track("T"))

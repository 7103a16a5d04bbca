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
from skyloft.testing.scratch import scratch_databases
from tests.support import fly, received, run, sentence, telem
from tests.web.running import gateway

NOON = datetime(2020, 6, 1, 12, tzinfo=UTC)
NAME = "<b>&'\"]]>"
CALLSIGN = '=HYPERLINK("x")\x1b[2J'
LONGITUDES = [179.5, 179.9, -179.9, -179.5]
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
    assert json.loads(rows[2]["'+1"]) == {"a": "\n"}


def test_geojson_is_cut_at_the_180th_meridian_and_between_flights(flown):
    collection = geojson.loads(export(flown, "geojson"))
    assert collection.is_valid
    lines = [[(y, x, z) for x, y, z in geojson.utils.coords(f)] for f in collection.features]
    assert lines == [FIRST[:2], FIRST[2:], SECOND]
    assert [(f.properties["payload"], f.properties["flight"]) for f in collection.features] == [
        (NAME, 1), (NAME, 1), (NAME, 2),
    ]  # fmt: skip


def test_kml(flown):
    document = fastkml.KML.from_string(export(flown, "kml").partition("\n")[2])
    marks = list(find_all(document, of_type=fastkml.Placemark))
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
    assert reply.headers["Content-Disposition"] == 'attachment; filename="_b_______.gpx"'
    assert statuses == [404, 400, 400]


def test_a_csv_export_can_be_ingested(settings, archive):
    archive.add_many(
        received(sentence("T,1,12:00:00,51.5,-0.1,100"), c, time_created=NOON) for c in "AB"
    )
    with scratch_databases(settings) as other:
        run(other, "ingest", "-", input=run(settings, "track", "T", "--format", "csv").stdout)
        assert list(Archive(other).track("T")) == list(archive.track("T"))

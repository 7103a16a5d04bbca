"""The track view: decoding without a parser, and dating from clocks that disagree."""

import functools
import operator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import SENTENCE, doc_id, info, position, received, sentence, telem, unique

NOON = datetime(2020, 6, 1, 12, tzinfo=UTC)


class Row(NamedTuple):
    time: datetime
    place: tuple
    receivers: list


def send(db, *messages):
    for message in messages:
        assert db.call(f"archive/{message['type'].lower()}", message).status_code == 201


def heard(text, callsign="M0XYZ", at=NOON):
    return received(text, callsign, time_created=at.isoformat() if type(at) is datetime else at)


def track(db, payload):
    rows = db.view("archive/track", reduce=False, startkey=[payload], endkey=[payload, {}])
    return [
        Row(
            datetime.fromtimestamp(row["key"][1] / 1000, UTC),
            tuple(row["value"][:3]),
            row["value"][3],
        )
        for row in rows
    ]


def places(rows):
    return [row.place for row in rows]


def track_of(db, fields, times=(NOON,), **parsed):
    """The rows that one sentence gives, under a payload name of its own."""
    name = unique("P")
    text = sentence(f"{name},{fields}")
    send(db, *(heard(text, f"L{n}", at) for n, at in enumerate(times)))
    send(db, *([telem(text, None, **parsed)] if parsed else []))
    return track(db, name)


def test_sentences_from_the_field(habitat):
    texts = [
        "$$T,2,12:00:00,51.5,-0.1,NaN*0FDE",
        "$$T,5,12:00:00,,,*B5A2",
        "$$T,6,12:00:00,0.0,0.0,0*98C7",
        "$$T,7,12:00:05,51.5,-0.1,0*1E92",
        "$$T,8,12:00:10,5130.0000,-00006.0000,00100*A234",
        "$$T,12:00:15,-33.5,18.25,100*190E",
        "$$T,7,12:00:05,51.6,-0.1,0*1E92",
    ]
    send(habitat, *map(heard, texts))
    assert places(track(habitat, "T")) == [(51.5, -0.1, 0), (51.5, -0.1, 100), (-33.5, 18.25, 100)]


def test_line_ends_make_three_documents_and_one_point(archive):
    texts = ["$$T,1,12:00:00,51.5,-0.1,100*0035" + end for end in ("", "\n", "\r\n")]
    outcomes = archive.add_many(received(text, f"L{n}") for n, text in enumerate(texts))
    assert len({outcome.id for outcome in outcomes}) == 3
    [point] = archive.track("T")
    assert sorted(point.receivers) == ["L0", "L1", "L2"]


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ("1,120000,+51.5,-000.1,00100.5,extra,é", (51.5, -0.1, 100.5)),
        ("123456,12:00:00.50,0.0,12.5,-3", (0, 12.5, -3)),
        ("120000,-3330.000,01815.000,7", (-33.5, 18.25, 7)),
        ("1,12:00, 51.5, 0, 100", (51.5, 0, 100)),
        ("1,12:00:00,5160.000,00006.000,1", None),
        ("1,12:00:00,91.0,0.1,1", None),
        ("1,12:00:00,51.5,180.1,1", None),
        ("1,12:00:00,51.5,0.1", None),
        ("1,12:00:00,51.5,0.1,1e3", None),
        ("1,12:00:00,51.5N,0.1W,1", None),
        ("1,12:00:00,21,37,100", None),
        ("1,2,12:00:00,51.5,0.1,100", None),
        ("1,51.5,0.1,100", None),
    ],
)
def test_what_is_decoded_and_what_is_left(shared_habitat, fields, place):
    assert places(track_of(shared_habitat, fields)) == ([place] if place else [])


@given(
    st.integers(-8_999_999, 8_999_999).filter(bool),
    st.integers(-17_999_999, 17_999_999),
    st.integers(-400, 50_000),
    st.times().map(lambda time: time.replace(microsecond=0, fold=0)),
    st.booleans(),
    st.binary(max_size=4),
)
def test_any_position_is_read_back(shared_habitat, latitude, longitude, altitude, time, xor, noise):
    name = unique("P")
    place = (latitude / 1e5, longitude / 1e5, altitude)
    body = f"{name},7,{time},{place[0]:.5f},{place[1]:.5f},{altitude}"
    checksum = functools.reduce(operator.xor, body.encode())
    text = f"$${body}*{checksum:02x}" if xor else sentence(body)
    damaged = text.replace(",7,", ",6,")
    send(shared_habitat, received(noise + text.encode()), received(damaged, "DAMAGED"))
    [point] = track(shared_habitat, name)
    assert (places([point]), point.time.time(), point.receivers) == ([place], time, ["M0XYZ"])


def test_parsed_data_comes_before_the_decoder(shared_habitat):
    fields = "1,12:00:00,51.5,-0.1,100"
    assert places(track_of(shared_habitat, fields, latitude=1, longitude=2, altitude=3)) == [
        (1, 2, 3)
    ]
    assert places(track_of(shared_habitat, fields, temperature=3)) == [(51.5, -0.1, 100)]
    assert places(track_of(shared_habitat, "odd", latitude=1, longitude=2)) == [(1, 2, None)]
    assert track_of(shared_habitat, fields, _fix_invalid=True) == []
    [point] = track_of(
        shared_habitat, "odd", latitude=1, longitude=2, time={"hour": 11, "minute": 5}
    )
    assert point.time == NOON - timedelta(minutes=55)


@pytest.mark.parametrize("offsets", [[0, 30], [0, -30], [1895 * 365], [-57 * 365], [0, 0, -900]])
def test_a_wrong_clock_does_not_move_the_date(shared_habitat, offsets):
    now = datetime.now(UTC).replace(microsecond=0)
    times = [now + timedelta(days=days) for days in offsets]
    [point] = track_of(shared_habitat, f"1,{now:%H:%M:%S},51.5,-0.1,100", times)
    assert point.time == now


def test_with_no_usable_gps_time_the_receivers_decide(shared_habitat):
    [point] = track_of(shared_habitat, "1,99:99:99,51.5,-0.1,100", [1600000000.1, 1600000000.2])
    assert 1600000000.1 < point.time.timestamp() < 1600000000.2


def test_midnight_between_live_sentences(habitat):
    texts = ["$$T,10,00:00:03,51.6,-0.1,110*9070", "$$T,9,23:59:58,51.5,-0.1,100*537F"]
    send(habitat, *(heard(text, at="2020-06-02T00:01:00Z") for text in texts))
    first, second = track(habitat, "T")
    assert (first.place[2], second.time - first.time) == (100, timedelta(seconds=5))


def test_the_other_views(archive):
    parsed = sentence("T,2,12:00:05,51.6,-0.2,200")
    archive.add_many(
        [
            received(time_created=NOON),
            received(parsed, "m0xyz", time_created=NOON),
            telem(parsed, None),
            position(latitude=1) | {"time_created": 1600000001},
            position(latitude=2) | {"time_created": 1600000000},
            info("QUIET", radio="A"),
        ]
    )
    assert [row["id"] for row in archive.database.page("archive/unparsed")] == [doc_id(SENTENCE)]
    [payload] = archive.payloads()
    assert (payload.name, payload.sentences, payload.altitude) == ("T", 2, 200)
    assert [(x.callsign, x.receptions, x.latitude, x.info) for x in archive.listeners()] == [
        ("M0XYZ", 2, 1, None),
        ("QUIET", 0, None, {"radio": "A"}),
    ]

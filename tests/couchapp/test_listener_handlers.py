"""LISTENER_TELEM and LISTENER_INFO, over plain HTTP."""

from tests.support import archive_http, at_once, info, position

TELEM = "/_design/archive/_update/listener_telem"
INFO = "/_design/archive/_update/listener_info"


def results(db, *messages):
    return [db.post(INFO, json=message).json()["result"] for message in messages]


def test_each_position_makes_a_document(db):
    ids = {db.post(TELEM, json=position(chase=True)).json()["id"] for _ in range(3)}
    docs = db.docs("listener_telemetry")
    assert {doc["_id"] for doc in docs} == ids
    expected = {"callsign": "M0XYZ", "latitude": 52.0, "longitude": 0.1, "chase": True}
    assert [doc["data"] for doc in docs] == [expected] * 3


def test_a_position_needs_both_coordinates(db):
    reply = db.post(TELEM, json=position(longitude=None))
    assert (reply.status_code, reply.json()["reason"][:14]) == (400, "data.longitude")


def test_the_same_information_twice_makes_one_document(db):
    first, again = info(radio="A", at={"x": 1, "y": 2}), info(at={"y": 2, "x": 1}, radio="A")
    assert results(db, first, again) == ["created", "unchanged"]
    assert len(db.docs("listener_info")) == 1


def test_going_back_to_earlier_information_makes_a_third(db):
    assert results(db, info(radio="A"), info(radio="B"), info(radio="A")) == ["created"] * 3
    assert [doc["data"]["radio"] for doc in db.docs("listener_info")] == ["A", "B", "A"]


def test_callsigns_have_separate_histories(db):
    assert results(db, info("A/B +é", radio="X"), info("C", radio="X")) == ["created"] * 2


def test_twenty_at_once_make_one(settings, db):
    replies = at_once(lambda _: archive_http(settings).post(INFO, json=info(radio="A")), range(20))
    statuses = [reply.status_code for reply in replies]
    assert set(statuses) <= {200, 201, 409}
    assert len(db.docs("listener_info")) == 1


def test_a_long_history_takes_few_redirects_and_agrees_with_batches(db, archive):
    archive.add_many(info(number=n) for n in range(300))
    reply = db.post(INFO, json=info(number=299))
    assert (reply.json()["result"], len(reply.history) < 20) == ("unchanged", True)
    assert results(db, info(number=0)) == ["created"]
    assert archive.add(info(number=0)).result == "unchanged"


def test_naming_some_other_id_does_not_skip_the_comparison(db):
    id = db.post(INFO, json=info(radio="A")).json()["id"]
    for other in ("anything", id[:-1] + "2", id[:-1] + "7"):
        assert db.post(f"{INFO}/{other}", json=info(radio="A")).json()["result"] == "unchanged"

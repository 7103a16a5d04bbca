"""LISTENER_TELEM and LISTENER_INFO, over plain HTTP."""

from skyloft.archive.store import Store
from tests.support import at_once, info, position

TELEM = "archive/listener_telem"
INFO = "archive/listener_info"


def results(habitat, *messages):
    return [habitat.call(INFO, message).json()["result"] for message in messages]


def test_each_position_makes_a_document(habitat):
    ids = {habitat.call(TELEM, position(chase=True)).json()["id"] for _ in range(3)}
    docs = habitat.docs("listener_telemetry")
    assert {doc["_id"] for doc in docs} == ids
    expected = {"callsign": "M0XYZ", "latitude": 52.0, "longitude": 0.1, "chase": True}
    assert [doc["data"] for doc in docs] == [expected] * 3


def test_a_position_needs_both_coordinates(habitat):
    reply = habitat.call(TELEM, position(longitude=None))
    assert (reply.status_code, reply.json()["reason"][:14]) == (400, "data.longitude")


def test_the_same_information_twice_makes_one_document(habitat):
    first, again = info(radio="A", at={"x": 1, "y": 2}), info(at={"y": 2, "x": 1}, radio="A")
    assert results(habitat, first, again) == ["created", "unchanged"]
    assert len(habitat.docs("listener_info")) == 1


def test_going_back_to_earlier_information_makes_a_third(habitat):
    assert results(habitat, info(radio="A"), info(radio="B"), info(radio="A")) == ["created"] * 3
    assert [doc["data"]["radio"] for doc in habitat.docs("listener_info")] == ["A", "B", "A"]


def test_callsigns_have_separate_histories(habitat):
    assert results(habitat, info("A/B +é", radio="X"), info("C", radio="X")) == ["created"] * 2


def test_twenty_at_once_make_one(habitat):
    replies = at_once(lambda _: habitat.call(INFO, info(radio="A")), range(20))
    statuses = [reply.status_code for reply in replies]
    assert set(statuses) <= {200, 201, 409}
    assert len(habitat.docs("listener_info")) == 1


def test_a_long_history_takes_few_redirects_and_agrees_with_batches(habitat):
    archive = Store(habitat.database)
    archive.add_many(info(number=n) for n in range(300))
    reply = habitat.call(INFO, info(number=299))
    assert (reply.json()["result"], len(reply.history) < 20) == ("unchanged", True)
    assert results(habitat, info(number=0)) == ["created"]
    assert archive.add(info(number=0)).result == "unchanged"


def test_naming_some_other_id_does_not_skip_the_comparison(habitat):
    id = habitat.call(INFO, info(radio="A")).json()["id"]
    for other in ("anything", id[:-1] + "2", id[:-1] + "7"):
        assert habitat.call(INFO, info(radio="A"), other).json()["result"] == "unchanged"

"""Each role against each operation, by every way into the databases."""

import uuid

import pytest

from skyloft import Archive
from skyloft.archive.upload import Upload
from tests.support import (
    Http,
    account,
    archive_http,
    doc_id,
    position,
    received,
    sentence,
    telem,
    unique,
)
from tests.web.running import gateway

ROLES = ["viewer", "listener", "parser", "gateway", "healer", "replicator", "push"]
RELAYS = {"admin", "parser", "gateway", "healer", "replicator"}
ALLOWED = {
    "own reception": RELAYS | {"listener"},
    "own position": RELAYS | {"listener"},
    "another's reception": RELAYS,
    "another's position": RELAYS,
    "parsed data": RELAYS,
}
TIME = {"time_created": "2020-01-01T00:00:00Z"}


@pytest.fixture(scope="module")
def people(shared_settings):
    """Each kind of caller's callsign and server address."""
    found = {role: account(shared_settings, role) for role in ROLES}
    people = {role: (name, theirs.couchdb_urls[0]) for role, (name, theirs) in found.items()}
    people["admin"] = (unique("A"), shared_settings.couchdb_urls[0])
    people["nobody"] = (unique("N"), shared_settings.couch().address)
    return people


@pytest.fixture(scope="module")
def front(shared_settings):
    with gateway(shared_settings) as running:
        yield running


def message_and_document(operation, own):
    callsign = own if "another" not in operation else "SOMEBODY"
    if "position" in operation:
        message = position(callsign)
        data = message["data"] | {"callsign": callsign}
        return message, {"_id": unique("p"), "type": "listener_telemetry", "data": data, **TIME}
    text = sentence(unique("T"))
    message = (telem if operation == "parsed data" else received)(text, callsign)
    doc = {"_id": doc_id(text), "type": "payload_telemetry", "data": message["data"]}
    return message, doc | {"receivers": {callsign: TIME}}


def write(db, way, doc):
    if way == "put":
        return db.put(f"/{doc['_id']}", json=doc).ok
    if way == "replicated":
        number = int(doc.get("_rev", "0-").split("-")[0]) + 1
        doc = doc | {"_rev": f"{number}-{uuid.uuid4().hex}"}
    reply = db.post("/_bulk_docs", json={"docs": [doc], "new_edits": way == "bulk"})
    return reply.ok and not any("error" in row for row in reply.json())


@pytest.mark.parametrize("way", ["handler", "put", "bulk", "replicated", "gateway"])
@pytest.mark.parametrize("operation", ALLOWED)
def test_who_may_write_what(shared_settings, people, front, operation, way):
    succeeded = set()
    for role, (callsign, url) in people.items():
        db = Http(f"{url}/{shared_settings.archive_db}")
        message, doc = message_and_document(operation, callsign)
        if way == "handler":
            ok = db.post(f"/_design/archive/_update/{message['type'].lower()}", json=message).ok
        elif way == "gateway":
            ok = Http(front.url).post("/messages", json=message, auth=db.auth).ok
        else:
            ok = write(db, way, doc)
        succeeded |= {role} if ok else set()
    assert succeeded == ALLOWED[operation]


@pytest.mark.parametrize("way", ["put", "bulk", "replicated"])
@pytest.mark.parametrize(
    ("change", "allowed"),
    [
        ({"_deleted": True}, {"admin", "healer", "replicator"}),
        ({"receivers": {"SOMEBODY": TIME | {"frequency": 1}}}, RELAYS),
        ({}, RELAYS),
    ],
    ids=["delete", "edit another's entry", "write a revision with no change"],
)
def test_who_may_alter_a_sentence(shared_settings, people, way, change, allowed):
    succeeded = set()
    for role, (callsign, url) in people.items():
        _, doc = message_and_document("another's reception", callsign)
        doc["_rev"] = archive_http(shared_settings).post("", json=doc).json()["rev"]
        ok = write(Http(f"{url}/{shared_settings.archive_db}"), way, doc | change)
        succeeded |= {role} if ok else set()
    assert succeeded == allowed


def test_who_may_read_and_change_design_documents(shared_settings, people):
    def who(request):
        return {role for role, (_, url) in people.items() if request(Http(url)).ok}

    archive, channels = shared_settings.archive_db, shared_settings.channels_db
    assert who(lambda http: http.get(f"/{archive}/_all_docs")) == people.keys() - {"push", "nobody"}
    assert who(lambda http: http.get(f"/{channels}/_all_docs")) == {"admin", "push"}
    assert who(lambda http: http.get("/_users/_all_docs")) == {"admin"}
    assert who(lambda http: http.put(f"/{archive}/_design/{unique('d')}", json={})) == {"admin"}


@pytest.mark.parametrize("way", ["handler", "put", "bulk", "replicated"])
def test_who_may_write_channels(shared_settings, people, way):
    succeeded = set()
    for role, (_, url) in people.items():
        db = Http(f"{url}/{shared_settings.channels_db}")
        fields = {"chid": unique("c"), "uaid": "u", "token": unique("t")}
        if way == "handler":
            ok = db.post("/_design/channels/_update/register", json=fields).ok
        else:
            ok = write(db, way, {"_id": unique("i"), "type": "channel", "version": "0", **fields})
        succeeded |= {role} if ok else set()
    assert succeeded == {"admin", "push"}


def test_a_listener_owns_its_callsigns_in_any_letter_case(settings):
    chase = unique("car")
    name, theirs = account(settings, "listener", callsigns=[chase])
    messages = [received(callsign=c) for c in (name.lower(), "OTHER", chase)] + [
        telem(callsign=name)
    ]
    with Archive(theirs) as archive:
        assert [outcome.ok for outcome in archive.add_many(messages)] == [True, False, True, False]


def test_claiming_to_be_another_sender_does_not_get_past_the_validator(settings):
    _, theirs = account(settings, "listener")
    forged = Upload(telem(), sender={"name": "x", "roles": ["_admin"]})
    with Archive(theirs) as archive:
        [outcome] = archive.add_stream([forged])
    assert (outcome.result, outcome.error) == ("refused", "forbidden")


def test_nobody_can_fill_a_document_against_an_account(settings, archive):
    name, theirs = account(settings, "listener")
    anonymous = {"name": None, "roles": []}
    crowd = [Upload(received(callsign=f"X{n}"), sender=anonymous) for n in range(1001)]
    outcomes = list(archive.add_stream(crowd))
    assert [outcome.ok for outcome in outcomes] == [True] * 1000 + [False]
    assert "limit of 1000" in outcomes[-1].reason
    with Archive(theirs) as own:
        assert not own.add(received(callsign=name.lower())).ok
        assert own.add(received(callsign=name)).ok
    rest = archive.add_many(received(callsign=f"Y{n}") for n in range(1000))
    assert [outcome.ok for outcome in rest] == [True] * 999 + [False]


def test_an_entry_cannot_be_grown_a_little_at_a_time(archive):
    outcomes = archive.add_many(received(metadata={f"k{n}": "x" * 500}) for n in range(5))
    assert [outcome.ok for outcome in outcomes] == [True, True, True, False, False]
    assert archive.add(received(callsign="B")).ok

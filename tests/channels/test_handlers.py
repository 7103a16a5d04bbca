"""The channel store with curl alone, and its validator."""

import pytest

from skyloft.operations.heal import healers
from tests.support import Http, unique

CHANNEL = {"chid": "c/1?", "uaid": "u", "token": "_t.-"}


@pytest.fixture
def db(settings):
    return Http(f"{settings.couchdb_urls[0]}/{settings.channels_db}")


def call(db, handler, **body):
    reply = db.post(f"/_design/channels/_update/{handler}", json=body)
    return reply.json().get("error") or reply.json()["result"]


def test_a_channels_whole_life(db, store):
    token = CHANNEL["token"]
    assert [call(db, "register", **CHANNEL) for _ in range(2)] == ["created", "unchanged"]
    assert call(db, "notify", token=token, version="9223372036854775806") == "updated"
    assert [ack.version for ack in store.pending("u")] == [2**63 - 2]
    assert call(db, "ack", token=token, uaid="u", version=5) == "unchanged"
    assert call(db, "ack", token=token, uaid="u", version="9223372036854775806") == "removed"
    assert call(db, "version", token=token, version="9223372036854775807") == "updated"
    assert store.pending("u") == []
    assert call(db, "pending", **CHANNEL, version="9223372036854775807") == "created"
    assert call(db, "remove", token=token, uaid="u") == "removed"
    assert (db.docs(), call(db, "remove", token=token, uaid="u")) == ([], "unchanged")


def test_a_removal_in_the_middle_of_notify_leaves_no_ack(db):
    call(db, "register", **CHANNEL)
    body = {"version": 1}
    first = db.post(
        "/_design/channels/_update/notify/channel:_t.-", json=body, allow_redirects=False
    )
    call(db, "remove", token=CHANNEL["token"], uaid="u")
    rest = db.post("/_design" + first.headers["Location"].partition("/_design")[2], json=body)
    assert (rest.json()["error"], db.docs()) == ("unknown_token", [])


def test_a_channel_that_is_registered_again_survives_healing(settings, db, store):
    """Its id also has a removal from an earlier conflict, which was the end of an earlier life."""
    token, id = CHANNEL["token"], f"channel:{CHANNEL['token']}"
    call(db, "register", **CHANNEL)
    first = store.database.get(id)
    call(db, "remove", token=token, uaid="u")
    history = {"start": 3, "ids": ["a" * 32, "b" * 32, first["_rev"][2:]]}
    rival = first | {"_rev": "3-" + "a" * 32, "_revisions": history, "version": "7"}
    store.database.save([rival], new_edits=False)

    def healed():
        for healer in healers(settings):
            healer.catch_up()
        return store.get_by_token(token)

    assert healed() is None
    assert call(db, "register", **CHANNEL) == "created"
    assert healed()
    assert call(db, "notify", token=token, version=1) == "updated"
    assert healed().version == 1


def test_the_longest_names_fit_in_the_redirects(db):
    channel = {"chid": '"' * 256, "uaid": "\\" * 256, "token": "t" * 256}
    assert call(db, "register", **channel) == "created"
    assert call(db, "notify", **channel, version=1) == "updated"
    assert (call(db, "remove", **channel), db.docs()) == ("removed", [])


def test_documents_with_random_ids_are_named_in_the_path(db):
    db.put("/x", json={"type": "channel", "version": "1", "note": "kept", **CHANNEL})
    db.put("/y", json={"type": "ack", "version": "1", **CHANNEL})
    assert call(db, "ack/y", uaid="u", version=1) == "removed"
    assert call(db, "notify/x", version=2) == "updated"
    assert call(db, "notify", token=CHANNEL["token"], version=3) == "unknown_token"
    assert call(db, "pending/z", **CHANNEL, version=3) == "bad_request"
    assert [(d["version"], d.get("note")) for d in db.docs()] == [("2", None), ("2", "kept")]
    assert (call(db, "remove/x", uaid="u"), db.docs()) == ("removed", [])


def test_refusals(db):
    token = CHANNEL["token"]
    call(db, "register", **CHANNEL)
    call(db, "notify", token=token, version=2)
    before = db.docs()
    assert call(db, "register", **CHANNEL | {"uaid": "v"}) == "chid_taken"
    assert call(db, "register", **CHANNEL | {"chid": "d"}) == "token_taken"
    assert call(db, "register", chid="d", uaid="u") == "bad_request"
    assert call(db, "notify", token=token, version=2) == "stale_version"
    assert call(db, "notify", token="other", version=2) == "unknown_token"
    assert call(db, "version", token=token, version=2**53 + 1) == "bad_request"
    assert call(db, "ack", token=token, uaid="v", version=2) == "not_owner"
    assert call(db, "remove", token=token, uaid="v") == "not_owner"
    assert db.docs() == before


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"type": "other"}, "type"),
        ({"token": "token:lookup:x"}, "token"),
        ({"chid": ""}, "chid"),
        ({"uaid": 7}, "uaid"),
        ({"version": 6}, "version"),
        ({"version": "06"}, "version"),
        ({"version": "9223372036854775808"}, "version"),
        ({"version": "4"}, "only rises"),
        ({"uaid": "v"}, "never change"),
        ({"_id": "channel:not-its-token", "_rev": None}, "_id"),
    ],
)
def test_the_validator(shared_settings, change, named):
    db = Http(f"{shared_settings.couchdb_urls[0]}/{shared_settings.channels_db}")
    doc = {"_id": unique("i"), "type": "channel", "version": "5", **CHANNEL}
    doc["_rev"] = db.post("", json=doc).json()["rev"]
    reply = db.post("", json={k: v for k, v in (doc | change).items() if v is not None})
    assert (reply.status_code, named in reply.json()["reason"]) == (403, True)

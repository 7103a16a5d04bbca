"""What the validator lets whom write."""

import pytest

from skyloft import Archive, SkyloftError
from tests.configurations.builders import configuration, field, flight, hear
from tests.support import account, doc_id, sentence, telem

GOOD = configuration("A", [field("x")])
RTTY = {"frequency": 434250000, "mode": "USB", "modulation": "RTTY", "shift": 425, "baud": 50}


@pytest.mark.parametrize(
    ("doc", "named"),
    [
        (GOOD | {"name": None}, "name"),
        (GOOD | {"time_created": "yesterday"}, "time_created"),
        (GOOD | {"_id": "_design/x"}, "_id"),
        (GOOD | {"_id": "0" * 64}, "_id"),
        (GOOD | {"_deleted": True}, "_deleted"),
        (GOOD | {"sentences": {}}, "sentences"),
        (GOOD | {"transmissions": [RTTY]}, "transmissions[0].encoding"),
        (configuration("A B", [field("x")]), "sentences[0].callsign"),
        (configuration("A", [field("x")], checksum="md5"), "sentences[0].checksum"),
        (configuration("A", []), "sentences[0].fields"),
        (configuration("A", [field("payload")]), "sentences[0].fields[0].name"),
        (configuration("A", [field("x", "constructor")]), "sentences[0].fields[0].sensor"),
        (configuration("A", [field("x", "stdtelem.coordinate")]), "sentences[0].fields[0].format"),
        (configuration("A", [field("x")], filters={"post": [{}]}), "sentences[0].filters.post[0]"),
        (flight("f", ["a", "a"]), "payloads"),
        (flight("f", [], end="2021-03-06T08:00:00Z"), "launch.time"),
        (flight("f", [], colour="red"), "colour"),
    ],
)
def test_a_bad_document_is_refused_with_its_field(common, doc, named):
    [outcome] = common.configurations.add([doc])
    assert outcome.result == "refused"
    assert outcome.reason.startswith(named)


def test_only_admins_and_parsers_write_or_delete_configurations(common, common_settings, name):
    doc = configuration(name, [field("x")])
    with Archive(account(common_settings, "listener", "gateway", "viewer")[1]) as others:
        for role in ("parser", "admin"):
            with Archive(account(common_settings, role)[1]) as allowed:
                assert allowed.configurations.add([doc])[0].result == "created"
                with pytest.raises(SkyloftError, match="only an admin or a parser"):
                    others.configurations.set(name, "a", wait=False)
                with pytest.raises(SkyloftError, match="deletes"):
                    others.database.delete(common.get(doc["_id"]))
                assert allowed.configurations.remove(name) == 1


def test_a_field_from_a_message_cannot_be_passed_off_as_a_configurations(common, name):
    common.configurations.set(name, "a", wait=False)
    hear(common, text := sentence(f"{name},1,09:05:03,51.5,-0.1,100,1"))
    common.add(telem(text, None, b=2))
    doc = common.get(doc_id(text))
    doc["parsed"]["fields"].append("b")
    assert common.database.save([doc])[0]["reason"] == "data.b cannot be removed"

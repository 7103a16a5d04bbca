"""skyloft's own project: its samples, a user's copy of it, and the deploy that `up` makes."""

import base64
import json
from dataclasses import replace

import pytest

from skyloft.couch import Database
from skyloft.design import deploy as steps
from skyloft.design.check import check
from skyloft.design.plan import plan
from skyloft.design.stage import quietly
from skyloft.operations import deploying
from skyloft.operations.deploying import apply, project, upgrade
from tests.design.projects import edit
from tests.support import unique

HANDLER = "couchapp/habitat/payload_telemetry/updates/add_listener.js"
ID = "_design/payload_telemetry"


def handler(settings):
    return Database(settings.couch(), settings.archive_db).get(ID)["updates"]["add_listener"]


@pytest.fixture
def mine(settings, sources):
    """A copy of the three folders alone, with a change."""
    (sources / "skyloft.toml").unlink()
    edit(sources, HANDLER, "return", "return /* mine */")
    return project(settings, sources)


def test_the_samples_exercise_every_function(skyloft_servers):
    new = replace(skyloft_servers, archive_db=unique("a").lower(), channels_db=unique("c").lower())
    findings = check(plan(new.couch(), project(new)))
    assert (findings.unexercised, findings.warnings) == ([], [])


def test_up_keeps_a_deploy_from_another_source_and_says_so(settings, mine, caplog):
    assert apply(settings, mine).written == [f"{settings.archive_db}/{ID}"]
    upgrade(settings, quietly)
    assert ("mine" in handler(settings), str(mine.root) in caplog.text) == (True, True)
    deploying.deploy(settings, checked=False)
    assert "mine" not in handler(settings)
    steps.rollback(settings.couch(), project(settings))
    upgrade(settings, quietly)
    assert "mine" in handler(settings)


def test_a_newer_version_replaces_it_and_says_so(settings, mine, caplog):
    label = {"source": "/mine", "instead_of": "an older release"}
    steps.deploy(settings.couch(), mine, checked=False, label=label)
    upgrade(settings, quietly)
    assert "mine" not in handler(settings)
    assert "replaced those from `deploy --source /mine`" in caplog.text


def test_what_the_first_version_deployed_is_replaced_and_others_are_left(settings, db, caplog):
    note = json.dumps({"number": 1, "release": "of another source", "previous": None})
    noted = {"skyloft-previous.json": {"data": base64.b64encode(note.encode()).decode()}}
    for name in ("archive", "payload_telemetry", "dropped"):
        live = db.get(f"/_design/{name}").json()
        old = {"_rev": live["_rev"]} if "_rev" in live else {}
        assert db.put(f"/_design/{name}", json=old | {"_attachments": noted}).ok
    for name in ("callsigns", "theirs"):
        assert db.put(f"/_design/{name}", json={"owners": {}}).ok
    upgrade(settings, quietly)
    assert "replaced those from `deploy --source" in caplog.text
    names = [row["id"][8:] for row in db.get("/_design_docs").json()["rows"]]
    assert names == ["archive", "callsigns", "payload_telemetry", "theirs"]
    assert plan(settings.couch(), project(settings)).changed() == []

"""Plan, check, stage, switch and roll back, mostly on skyloft's own project."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from skyloft import SkyloftError
from skyloft.couch import Database
from skyloft.design.change import content
from skyloft.design.deploy import rollback
from skyloft.design.plan import plan
from skyloft.operations.deploying import apply, project
from tests.design.projects import MAP, edit
from tests.proxy import Proxy
from tests.support import account, background, eventually, received, run, sentence, unique

UNPARSED = "views/habitat/archive/unparsed/map.js"
HANDLER = "couchapp/habitat/payload_telemetry/updates/add_listener.js"


def deploy(settings, sources, **options):
    return apply(settings, project(settings, sources), **options)


def live(settings):
    """Every design document on the server."""
    rows = (
        row
        for name in settings.databases.values()
        for row in Database(settings.couch(), name).rows("_all_docs", include_docs=True)
    )
    return {row["id"]: row["doc"] for row in rows if row["id"].startswith("_design/")}


def contents(settings):
    return {id: content(doc) for id, doc in live(settings).items()}


def test_an_unchanged_deploy_writes_nothing(settings):
    with Proxy(settings.couchdb_urls[0]) as proxy:
        sent = []
        proxy.cut_when = sent.append
        done = run(replace(settings, couchdb_urls=(proxy.url,)), "deploy")
    assert (done.returncode, done.stdout) == (0, "unchanged\n")
    assert sent
    assert not [data for data in sent if data.startswith((b"PUT", b"DELETE", b"POST /skyloft"))]


def test_the_plan_shows_a_diff_and_what_would_rebuild(settings, sources, db):
    before = live(settings)
    edit(sources, HANDLER, "return", "return /* new */")
    assert plan(settings.couch(), project(settings, sources)).rebuilt() == []
    edit(sources, UNPARSED, "null", "1")
    db.put("/_security", json={"members": {"roles": ["_admin"]}})
    lines = run(settings, "deploy", "--plan", "--source", sources).stdout.splitlines()
    assert [line[0] + line[-5:] for line in lines if "emit(" in line] == ["-ull);", "+, 1);"]
    assert any(line.startswith("+[") and '"listener"' in line for line in lines)
    assert lines[-1] == f"Indexes that would rebuild: {settings.archive_db}/_design/archive"
    assert live(settings) == before


def test_what_is_not_ours_is_left_alone(settings, sources, db):
    db.put("/_design/theirs", json={"views": {"all": {"map": "function (d) { emit(1); }"}}})
    db.put("/_security", json={"members": {"names": ["ann"], "roles": ["club"]}})
    theirs = live(settings)["_design/theirs"]
    edit(sources, UNPARSED, "null", "1")
    deploy(settings, sources, checked=False)
    members = db.get("/_security").json()["members"]
    assert (members["names"], members["roles"][:2]) == (["ann"], ["club", "viewer"])
    assert live(settings)["_design/theirs"] == theirs


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("validate_doc_update/habitat/validate_doc_update.js", ");\n}", "\n}"),
        ("validate_doc_update/habitat/validate_doc_update.js", "  require(", "  // require("),
        ("validate_doc_update/simplepush/document.js", "function checkId(doc) {", "function ( {"),
        (UNPARSED, "=== 1", "=== 0"),
        ("views/habitat/archive/track/reduce.txt", "_count", "_cuont"),
        (HANDLER, "addListener", "misspelt"),
    ],
)
def test_a_broken_file_is_named_and_nothing_goes_live(shared_settings, sources, file, old, new):
    before = live(shared_settings)
    edit(sources, file, old, new)
    with pytest.raises(SkyloftError, match=f"^{file} "):
        deploy(shared_settings, sources)
    assert live(shared_settings) == before
    databases = shared_settings.couch().request("GET", "/_all_dbs")
    ours = {name for name in databases if name.startswith(shared_settings.archive_db)}
    assert ours == set(shared_settings.databases.values())


def test_the_new_index_is_whole_before_the_switch(settings, sources, archive):
    archive.add_many(received(sentence(f"T,{n}")) for n in range(50))
    edit(sources, UNPARSED, "null", "1")
    values = []

    def values_now():
        return [row["value"] for row in archive.database.page("archive/unparsed", update="false")]

    archive.database.page("archive/unparsed")
    deploy(settings, sources, on_progress=lambda *_: values.append(values_now()))
    assert (values[-1], values_now()) == ([None] * 50, [1] * 50)
    assert live(settings).keys() == {design.id for design in project(settings).designs}


def test_no_read_fails_at_the_switch(settings, sources, archive, db, readers):
    def deploy_twice():
        for old, new in (("null", "1"), (", 1)", ", 2)")):
            edit(sources, UNPARSED, old, new)
            deploy(settings, sources, checked=False)

    def write_until(done):
        while not done.done():
            archive.add(received(sentence(unique("T"))))

    statuses = set()
    with ThreadPoolExecutor(2) as pool:
        deploying = pool.submit(deploy_twice)
        writing = pool.submit(write_until, deploying)
        while not deploying.done():
            statuses.add(db.get("/_design/archive/_view/unparsed?limit=1").status_code)
    assert (statuses, deploying.exception(), writing.exception()) == ({200}, None, None)


@pytest.mark.parametrize("step", [b"-staged/_view", b"/_design/more HTTP", b"-staged?rev="])
def test_an_interrupted_deploy_is_finished_by_the_next(app, step):
    more = "couchapp/DB/more/filters/all.js"
    app.write({more: "function () { return 1; }"})
    app.deploy(checked=False)
    before = app.designs()
    app.edit(MAP, "doc.count", "1")
    app.edit(more, "1", "2")
    with Proxy(app.settings.couchdb_urls[0]) as proxy:
        proxy.cut_when = lambda data: step in data and not data.startswith(b"GET")
        with pytest.raises(SkyloftError):
            deploy(replace(app.settings, couchdb_urls=(proxy.url,)), app.folder, checked=False)
    app.deploy(checked=False)
    assert app.designs() == {design.name: design.document() for design in app.load().designs}
    app.rollback()
    assert app.designs() == before


def test_rollback_undoes_the_last_deploy_only(settings, sources):
    edit(sources, UNPARSED, "null", "1")
    deploy(settings, sources, checked=False)
    middle = contents(settings)
    edit(sources, HANDLER, "return", "return /* new */")
    deploy(settings, sources, checked=False)
    written = json.loads(run(settings, "rollback", "--json").stdout)
    assert written == {"written": [f"{settings.archive_db}/_design/payload_telemetry"]}
    assert contents(settings) == middle
    with pytest.raises(SkyloftError, match="no earlier deploy"):
        rollback(settings.couch(), project(settings, outline=True))


def test_failures_are_one_line_with_no_password(settings, sources):
    wrong = replace(settings, couchdb_urls=settings.couch().urls_for("someone", "hunter2"))
    with Proxy(wrong.couchdb_urls[0]) as proxy:
        down = replace(settings, couchdb_urls=(proxy.url,))
    edit(sources, UNPARSED, "null", "1")
    _, listener = account(settings, "listener", "push")
    for broken, cause in (
        (wrong, "refused the password"),
        (down, "not answer"),
        (listener, "admin"),
    ):
        done = run(broken, "deploy", "--source", sources)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
        assert (cause in done.stderr, "hunter2" in done.stderr) == (True, False)


def test_watch_deploys_on_save_and_outlives_a_mistake(settings, sources):
    with background(settings, "deploy", "--watch", "--source", sources) as process:
        eventually(lambda: "unchanged" in process.output())
        edit(sources, HANDLER, "return", "return ]]")
        eventually(lambda: f"{HANDLER} is broken" in process.output())
        edit(sources, HANDLER, "]]", "/* new */")
        eventually(lambda: "wrote" in process.output())
    assert plan(settings.couch(), project(settings, sources)).changed() == []

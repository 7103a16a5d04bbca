"""Any project: reading its folders and skyloft.toml, and keeping the server in line with them."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from skyloft import SkyloftError, design
from skyloft.design.plan import plan
from skyloft.design.render import render
from skyloft.operations.deploying import apply, project
from tests.design.projects import HANDLER, INVENTORY, LOW, MAP, MODULE, TOML, VALIDATOR
from tests.support import at_once, run

ALL = "function (doc) { emit(doc._id); }"


def test_a_project_deploys_with_nothing_of_the_archives(app):
    before = set(app.couch.request("GET", "/_all_dbs"))
    done = app.run("deploy")
    assert (done.stdout, done.stderr) == (
        app.named("wrote DB/_security\nwrote DB/_design/items\n"),
        "",
    )
    assert set(app.couch.request("GET", "/_all_dbs")) - before == {app.name}
    assert app.http.get("/_security").json()["members"] == {"roles": ["_admin", "staff", "auditor"]}
    app.database.put({"_id": "nut", "type": "item", "name": "Nut", "count": 1})
    assert app.http.put("/_design/items/_update/restock/nut", json={"amount": 2}).ok
    assert app.database.page("items/by_name", group=True) == [{"key": "nut", "value": 3}]
    assert app.http.post("", json={"count": -1}).status_code == 403
    assert app.deploy().written == []


def test_an_environment_has_its_own_variables_and_databases(app):
    app.deploy(checked=False, env="production")
    assert app.databases() == [f"{app.name}_live"]
    assert "doc.count < 20" in app.designs("_live")["items"]["views"]["low"]["map"]
    with pytest.raises(SkyloftError, match=r"no \[environments.prod\]; it has production"):
        app.load(env="prod")
    app.edit(TOML, "variables.low = 20", "variables.lows = 20")
    with pytest.raises(SkyloftError, match=r"production.variables.lows; spell it low,"):
        app.load(env="production")
    app.edit(LOW, "emit(doc._id)", "emit({{ lows }})")
    assert app.load(env="production").parts[app.name].name == f"{app.name}_live"
    app.edit(TOML, f"databases.{app.name}.name", "databases.other.name")
    with pytest.raises(SkyloftError, match=r"production.databases.other is not one of"):
        app.load(env="production")


def test_an_environment_can_name_its_server(app, monkeypatch):
    app.edit(TOML, "variables.low = 20", 'server = "$LIVE_URL"')
    nowhere, source = replace(app.settings, couchdb_urls=()), app.load(env="production")
    with pytest.raises(SkyloftError, match="LIVE_URL"):
        apply(nowhere, source)
    monkeypatch.setenv("LIVE_URL", app.settings.couchdb_urls[0])
    apply(nowhere, source, checked=False)
    assert app.designs("_live").keys() == {"items"}


@pytest.mark.parametrize("file", [VALIDATOR, HANDLER, "views/DB/items/all/map.js"])
def test_any_one_part_is_a_project(empty, file):
    empty.write({file: INVENTORY.get(file, ALL)})
    empty.deploy()
    [document] = empty.designs().values()
    assert len(document.keys() & {"validate_doc_update", "updates", "views"}) == 1


def test_what_leaves_the_source_leaves_the_server_and_a_rollback_brings_it_back(app):
    app.write({"views/DB/reports/all/map.js": ALL})
    app.deploy(checked=False)
    app.database.put({"_id": "_design/theirs", "views": {"all": {"map": ALL}}})
    before = app.designs()
    app.write(dict.fromkeys(["views/DB/reports/all/map.js", HANDLER, VALIDATOR]))
    app.write({"views/DB/added/all/map.js": ALL})
    assert app.named("--- DB/_design/reports (removed)") in plan(app.couch, app.load()).diff()
    assert app.deploy().removed == [app.named("DB/_design/reports")]
    assert app.designs().keys() == {"added", "items", "theirs"}
    assert app.designs()["items"].keys() == {"_id", "language", "views"}
    app.database.request("POST", "/_compact")
    app.write({HANDLER: "{{ half_written"})
    assert app.rollback().removed == [app.named("DB/_design/added")]
    assert app.designs() == before
    with pytest.raises(SkyloftError, match="no earlier deploy"):
        app.rollback()
    app.write({HANDLER: None})
    app.deploy(checked=False)
    assert app.designs().keys() == {"added", "items", "theirs"}


def test_a_first_deploy_is_not_rolled_back(app):
    app.deploy(checked=False)
    with pytest.raises(SkyloftError, match="no earlier deploy"):
        app.rollback()


def test_a_database_that_leaves_the_project_keeps_only_its_data(empty):
    empty.write({"views/DB/a/all/map.js": ALL, "views/DB_2/b/all/map.js": ALL})
    empty.deploy(checked=False)
    empty.write({"views/DB_2/b/all/map.js": None})
    empty.deploy(checked=False)
    assert (empty.designs("_2"), len(empty.databases())) == ({}, 2)
    empty.rollback()
    assert empty.designs("_2").keys() == {"b"}


def test_projects_with_no_name_share_a_database_and_survive_a_move(empty, tmp_path):
    empty.write({"views/DB/a/all/map.js": ALL, "views/DB/b/all/map.js": ALL})
    empty.deploy(checked=False)
    moved = shutil.move(empty.folder, tmp_path / "moved")
    empty.folder = tmp_path / "other"
    empty.write({"views/DB/c/all/map.js": ALL})
    empty.deploy(checked=False)
    empty.folder = Path(moved)
    empty.write({"views/DB/b/all/map.js": None})
    empty.deploy(checked=False)
    assert empty.designs().keys() == {"a", "c"}


def test_members_that_a_deploy_added_go_again_and_the_database_stays_closed(app):
    app.database.create()
    app.http.put("/_security", json={"members": {"roles": ["auditor"]}})
    app.deploy(checked=False)
    app.edit(TOML, '"staff", "auditor"', '"clerk"')
    app.deploy(checked=False)
    security = app.http.get("/_security").json()
    assert security["members"] == {"roles": ["auditor", "clerk"]}
    app.http.put("/_security", json=security | {"members": {"roles": ["clerk"]}})
    app.edit(TOML, '"clerk"', "")
    app.deploy(checked=False)
    assert app.http.get("/_security").json()["members"] == {"roles": ["_admin"]}


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("views/extra/items/all/map.js", ALL, "views/extra would be ignored"),
        ("views/DB/all/map.js", ALL, "views/DB/all/map.js would be ignored"),
        ("views/DB/items/all/mapp.js", ALL, "views/DB/items/all/mapp.js would be ignored"),
        ("views/DB/items/all/reduce.js", "_sum", "views/DB/items/all/reduce.js would be ignored"),
        ("couchapp/DB/items/update/x.js", ALL, "couchapp/DB/items/update/x.js would be ignored"),
        ("couchapp/DB/items/updates/a/x.js", ALL, "couchapp/DB/items/updates/a/x.js would be"),
        ("couchapp/DB/updates/x.js", ALL, "couchapp/DB/updates/x.js would be ignored"),
        ("couchapp/DB/items/_shows/x.js", ALL, "couchapp/DB/items/_shows would be ignored"),
        ("validate_doc_update/x.js", ALL, "validate_doc_update/x.js would be ignored"),
        ("updates/x.js", ALL, "updates/x.js would be ignored; it belongs at couchapp/"),
        ("validate_doc_update.js", ALL, "validate_doc_update.js would be ignored"),
        ("views/DB/items/low/map.txt", ALL, "views/DB/items/low/map.txt and .* would both be"),
        ("views/DB/items/low/options.json", "{\n,}", "views/DB/items/low/options.json:2: "),
        (MAP, b"\xff", f"{MAP} is not UTF-8"),
        (MAP, "\n{{ lwo }}", f"{MAP}:2: 'lwo' is undefined"),
        (HANDLER, "\n\n{{ lwo | tojson }}", f"{HANDLER}:3: 'lwo' is undefined"),
        (VALIDATOR, "{{ [low.x] }}", f"{VALIDATOR}:1: .* no attribute 'x'"),
        ("couchapp/lib/unused.js", "\n{% if lwo %}{% endif %}", "couchapp/lib/unused.js:2: 'lwo'"),
        (MODULE, "\n/** @type {{a: b}} */", f"{MODULE}:2: .* raw "),
        (MODULE, '\nrequire("./txt")', f"{MODULE} requires './txt' at line 2, .* views/lib/txt.js"),
        (LOW, 'require("lib/x")', f"{LOW} requires .* only modules in views/lib"),
        (HANDLER, 'require("../x")', f"{HANDLER} requires .* only a module can"),
        (TOML, "name = \n", "skyloft.toml .* line 1"),
        (TOML, "[databases.DB]\nmember = 1", "skyloft.toml: databases.DB.member is not one of"),
        (TOML, '[databases.DB]\nmembers = ["a"]', "skyloft.toml: .* with any of names, roles"),
        (TOML, 'variables.low = 1\ndatabases.DB.name = "A"', ".* allows no database called 'A'"),
    ],
)
def test_a_mistake_in_the_folders_is_one_line_that_names_the_file(app, file, text, message):
    app.write({file: text})
    with pytest.raises(SkyloftError, match="^" + app.named(message) + ".*$"):
        app.load()


def test_a_misspelt_top_folder_is_an_error(app):
    (app.folder / "views").rename(app.folder / "view")
    with pytest.raises(SkyloftError, match="view would be ignored; name it views"):
        app.load()


def test_files_as_editors_save_them_give_the_same_documents(app):
    clean = app.load().release()
    app.write({f"{MAP}~": "(", "views/README.md": "Views", "views/DB/.DS_Store": b"\xff"})
    app.write({"views/DB/items/by_name/reduce.txt": "\ufeff_sum\r\n"})
    assert app.load().release() == clean


def test_variables_become_javascript_and_modules_are_followed(empty):
    empty.write(
        {
            TOML: 'variables = { on = true, units = ["kg"], day = 2027-01-02 }',
            HANDLER: '{{ on }} {{ units }} {{ day | tojson }} require("lib/kinds/" + a)'
            ' // require("x")',
            "couchapp/lib/kinds/a.js": 'require("../base")',
            "couchapp/lib/base.js": "class A {#b}",
            "couchapp/lib/unused.js": "",
        }
    )
    document = empty.load().designs[0].document()
    assert document["updates"]["restock"].startswith('true ["kg"] "2027-01-02" ')
    assert document["lib"] == {"kinds": {"a": 'require("../base")'}, "base": "class A {#b}"}


def test_what_render_wrote_deploys_as_the_project_does(app, tmp_path):
    app.write({"views/DB/reports/all/map.js": ALL})
    out = tmp_path / "out"
    folders = render(app.load(), out)
    assert len(apply(app.settings, project(app.settings, out)).written) == 3
    assert app.http.get("/_security").json()["members"] == {"roles": ["_admin"]}
    assert app.deploy().written == [app.named("DB/_security")]
    for part in (out, out / app.name, *folders):
        assert apply(app.settings, project(app.settings, part)).written == []
    app.write({"views/DB/reports/all/map.js": None})
    render(app.load(), out)
    done = run(app.settings, "deploy", "--source", out, "--json")
    assert json.loads(done.stdout)["removed"] == [app.named("DB/_design/reports")]


def test_a_push_is_followed_by_an_unchanged_deploy(app):
    app.write({"views/DB/reports/all/map.js": ALL})
    app.deploy(checked=False, env="production")
    app.write({"views/DB/reports/all/map.js": None})
    done = app.run("push", "--env", "production")
    assert done.stdout == app.named(
        "wrote DB_live/_design/items\nremoved DB_live/_design/reports\n"
    )
    assert app.deploy(env="production").written == []


def test_of_deploys_at_once_one_writes_and_the_others_find_nothing_to_do(app):
    results = at_once(lambda _: app.deploy(), range(3))
    assert sorted(len(result.written) for result in results) == [0, 0, 2]
    assert app.databases() == [app.name]


def test_the_harness_knows_nothing_of_the_archive():
    ours = "balloon|channel|habitat|simplepush|archive|telemetry|callsign|payload|listener|policy"
    files = [path for path in Path(design.__file__).parent.rglob("*.*") if path.suffix != ".pyc"]
    assert len(files) > 20
    words = re.compile(f"{ours}|skyloft.settings", re.IGNORECASE)
    assert [path.name for path in files if words.search(path.read_text())] == []

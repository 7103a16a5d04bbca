"""What the check finds before anything goes live, and what it lets through."""

import pytest

from skyloft.design import lexing
from skyloft.design.trial import BrokenDesign
from tests.design.projects import HANDLER, INVENTORY, LOW, MAP, MODULE, TOML, VALIDATOR, App

TEXT = "views/lib/text.js"
REDUCE = "views/DB/items/by_name/reduce.txt"
TOOL = {"_id": "m-tool", "type": "tool", "name": "Saw"}
# Only a real tool gets as far as the misspelt method.
ON_A_TOOL = '  if (doc && doc.type === "tool") doc.name.toLowercase();\n'


@pytest.fixture(scope="module")
def live(skyloft_servers, tmp_path_factory):
    """The inventory, deployed, with a tool in it, which no sample is."""
    app = App(skyloft_servers, tmp_path_factory.mktemp("live"))
    app.write(INVENTORY)
    app.deploy(checked=False)
    app.database.put(TOOL)
    yield app
    app.drop()


@pytest.mark.parametrize(
    ("file", "old", "new", "line", "problem"),
    [
        (MAP, "doc.count);", "doc.count));", 3, "cannot parse"),
        (HANDLER, "doc.count +=", "doc?.count +=", 2, "cannot parse"),
        (HANDLER, "function (", "function named(", None, "no name"),
        (TEXT, "return name", "return return", 2, "SyntaxError"),
        (TEXT, "toLowerCase", "toLowercase", 2, "toLowercase is not a function"),
        (MODULE, "\nexports.key", "\nexport_.key", 2, "export_ is not defined"),
        (LOW, "\n}", "\n  if (doc.kind > 9) emitt(doc.kind);\n}", 3, "calls emitt"),
        (MODULE, "text.fold(doc.name)", "doc.odd ? tetx(1) : 1", 2, "calls tetx"),
        (LOW, "\n}", '\n  if (doc.type === "bin") doc.strngify();\n}', 3, "like {'type'"),
        (HANDLER, "\n}", "\n  if (req.query.all) Math.maxx(1);\n}", 4, "calls Math.maxx"),
        (MAP, "(doc) {\n", "(doc) {\n" + ON_A_TOOL, 2, "the document 'm-tool'"),
        (HANDLER, "req) {\n", "req) {\n" + ON_A_TOOL, 2, "the document 'm-tool'"),
        (VALIDATOR, "(doc) {\n", "(doc) {\n" + ON_A_TOOL, 2, "the document 'm-tool'"),
        (LOW, "doc.count <", "doc.count.valueOf() <", 2, "the document 'm-tool'"),
        (VALIDATOR, "< 0", "< 2", None, "refuses the sample 'bolt'"),
        (VALIDATOR, "< 0", "< -9", None, "does not refuse"),
        (HANDLER, "+=", "-=", None, "403: the validator says count cannot"),
        (HANDLER, '[doc, "restocked"]', "doc", None, "must return"),
        (HANDLER, '"restocked"', "{ code: 409 }", None, "with 409"),
        (MAP, "doc.count", "doc.name", None, "reduce.txt, it fails on the rows"),
        (REDUCE, "_sum", "function (keys, values) {\n return values.totl(); }", 2, "totl"),
    ],
)
def test_a_fault_is_named_with_its_line(live, file, old, new, line, problem):
    before = live.designs()
    live.write(INVENTORY)
    live.edit(file, old, new)
    with pytest.raises(BrokenDesign, match=problem) as caught:
        live.deploy()
    assert caught.value.origin == (live.named(file), line)
    assert (live.designs(), live.databases()) == (before, [live.name])


def test_one_document_of_its_kind_is_found_among_thousands(app):
    app.deploy(checked=False)
    app.database.put(TOOL)
    others = [{"_id": f"{'az'[n % 2]}{n}", "_rev": "1-a", "type": "log"} for n in range(1200)]
    app.database.delete(app.database.get("_design/items"))
    app.database.save(others, new_edits=False)
    app.edit(MAP, "(doc) {\n", "(doc) {\n" + ON_A_TOOL)
    with pytest.raises(BrokenDesign, match="m-tool"):
        app.deploy()


def test_code_with_no_sample_deploys_and_is_named(app):
    app.deploy(checked=False)
    app.database.put(TOOL)
    app.write(
        {
            "views/DB/more/tools/map.js": 'function (d) { if (d.type === "tool") emit(d.name); }',
            "views/DB/more/bins/map.js": 'function (d) { if (d.type === "bin") emit(d.at.row); }',
            "couchapp/DB/more/updates/many.js": "function (d, r) { JSON.parse(r.body).map(d); }",
            "couchapp/DB/more/filters/tools.js": 'function (d) { return d.type === "tool"; }',
            "couchapp/DB/more/filters/bins.js": 'function (d) { return d.type === "bin"; }',
        }
    )
    done = app.run("deploy")
    assert done.stdout == app.named("wrote DB/_design/more\n")
    assert sorted(line.rpartition("/more/")[2] for line in done.stderr.splitlines()) == [
        "bins/map.js",
        "filters/bins.js",
        "updates/many.js",
    ]
    assert done.stderr.startswith("not exercised")


def test_what_is_already_wrong_with_real_documents_only_warns(app):
    app.deploy(checked=False)
    app.database.put({"_id": "nameless", "type": "item", "count": 100})
    app.edit(MAP, "doc.count", "1")
    app.edit(VALIDATOR, "< 0", "< 0 || doc.count > 99")
    app.edit(TOML, "items/restock", "items/gone")
    refusal, fault, stray = app.deploy().findings.warnings
    assert (
        "would refuse 1 of the 1 real documents tried, such as the document 'nameless'" in refusal
    )
    assert fault.startswith(f"{TEXT}:2 fails on the document 'nameless', as the live code does")
    assert "items/gone" in stray


def test_only_calls_of_names_that_are_declared_nowhere_are_suspected():
    text = """function helper(given) { return given() + /pattern(s)/.test("quoted()"); }
    const table = { method(a = inner()) { return `text(${hole(1)})`; }, get size() { return 1; } };
    function (doc) { // comment()
      if (typeof optional === "function") optional();
      doc.member(...spread(helper()));
      Object.hasOwn ? Object.hasOwn(doc) : JSON.parse(doc.Math.own());
    }"""
    assert lexing.undeclared_calls(text) == {"inner": 2, "hole": 2, "spread": 5, "JSON.parse": 6}
    assert text[lexing.entry_start(text) :].startswith("function (doc)")

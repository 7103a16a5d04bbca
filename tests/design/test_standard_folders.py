"""Standard couchapp folders, as people have them."""

import subprocess
import sys
from pathlib import Path

import pytest

from skyloft import SkyloftError
from skyloft.design.plan import plan
from skyloft.design.render import render
from skyloft.operations.deploying import SOURCES, project, source_at

PICTURE = b"\x89PNG\x00\xff"
BLOG = {
    "_id": "_design/blog\n",
    ".couchappignore": '[\n  // drafts\n  ".*\\\\.draft", "node_modules" /* big */\n]',
    "couchapp.json": '{"name": "Blog"}',
    "language": "javascript",
    "README.md": "# Blog",
    "node_modules/x/binary": b"\xff",
    "rewrites.json": '[{"from": "/", "to": "index.html"}]',
    "templates/post.html": "<h1>{{title}}</h1>",
    "helpers/slug.js": "function slug(text) {\n  return text.toLowerCase();\n}\n",
    "lib/render.js": 'exports.fill = (t, d) => require("./text/swap")(t, "{{title}}", d.title);',
    "lib/text/swap.js": "module.exports = (text, a, b) => b ? text.replace(a, b) : alert(a);",
    "views/by_slug/map.js": "function(doc) {\n // !code helpers/*\n emit(slug(doc.title), 1);\n}",
    "views/by_slug/reduce.js": "function (keys, values) { return sum(values); }",
    "shows/post.js": 'function (d) { return require("lib/render").fill(this.templates.post, d); }',
    "lists/slugs.js": """// !code helpers/slug.js
function () { provides("html", function () { for (var r; (r = getRow()); ) send(r.key); }); }""",
    "filters/posts.js": "function (doc) { return !!doc.title; }",
    "validate_doc_update.js": "function(d) { if (!d.title && !d._deleted) throw {forbidden: 1} }",
    "_attachments/index.html": "<p>{{ not a variable }}</p>",
    "_attachments/img/logo.png": PICTURE,
    "_attachments/new.draft": "",
    "vendor/kit/_attachments/kit.js": "// kit",
}
DOCS = {
    "_docs/hello.json": '{"title": "Hello"}',
    "_docs/about/title.txt": "About",
    "_docs/about/_attachments/me.png": PICTURE,
}


@pytest.fixture
def blog(empty):
    empty.write(BLOG)
    return empty


def deploy(blog, checked=False):
    return blog.deploy(checked, database=blog.name)


def test_it_deploys_and_a_second_deploy_writes_nothing(blog, tmp_path):
    blog.write(
        DOCS | {"shows/raw.js": "function () {\n// !json templates.post\nreturn templates.post }"}
    )
    assert (source_at(blog.folder), source_at(tmp_path)) == (blog.folder, SOURCES)
    with pytest.raises(SkyloftError, match="--database NAME"):
        blog.load()
    assert deploy(blog, checked=True).findings.unexercised == []
    get = lambda path: blog.http.get(f"/_design/blog/{path}")  # noqa: E731
    assert get("_show/post/hello").text == "<h1>Hello</h1>"
    assert get("_show/raw").text == BLOG["templates/post.html"]
    assert get("_list/slugs/by_slug?reduce=false").text == "abouthello"
    assert get("index.html").headers["Content-Type"] == "text/html"
    assert (get("img/logo.png").content, get("vendor/kit/kit.js").text) == (PICTURE, "// kit")
    assert (get("new.draft").status_code, blog.http.get("/about/me.png").content) == (404, PICTURE)
    sequence = blog.database.request("GET")["update_seq"]
    assert blog.run("deploy", "--database", blog.name).stdout == "unchanged\n"
    assert blog.database.request("GET")["update_seq"] == sequence

    [folder] = render(blog.load(database=blog.name), tmp_path / "out")
    blog.folder = folder
    assert deploy(blog).written == []


def test_it_gives_the_document_that_real_couchapp_gives(blog):
    blog.database.create()
    couchapp = Path(sys.executable).with_name("couchapp")
    command = [couchapp, "push", "-p", blog.folder, "-c", blog.http.base]
    subprocess.run(command, check=True, capture_output=True)
    assert list(plan(blog.couch, blog.load(database=blog.name)).diff()) == []


def test_attachments_change_go_and_roll_back(blog):
    deploy(blog)
    before = blog.designs()
    blog.write({"_attachments/img/logo.png": PICTURE * 2, "_attachments/index.html": None})
    deploy(blog)
    assert blog.http.get("/_design/blog/img/logo.png").content == PICTURE * 2
    assert blog.http.get("/_design/blog/index.html").status_code == 404
    blog.rollback(database=blog.name)
    assert blog.designs() == before


def test_a_push_leaves_no_attachment_that_was_removed(blog):
    deploy(blog)
    blog.write({"_attachments/index.html": None})
    assert blog.run("push", "--database", blog.name).returncode == 0
    assert deploy(blog).written == []


def test_two_couchapps_share_a_database(blog, tmp_path):
    blog.write(DOCS)
    deploy(blog)
    blog.folder = tmp_path / "shop"
    blog.write({"views/all/map.js": "function (doc) { emit(1); }", "views/all/reduce.js": "\n"})
    deploy(blog, checked=True)
    assert (blog.designs().keys(), len(blog.http.docs())) == ({"blog", "shop"}, 2)


def test_docs_follow_the_source_until_somebody_edits_them(blog):
    blog.write({f"_docs/{id}.json": '{"title": "One"}' for id in "abcd"})
    deploy(blog)
    for id in "cd":
        blog.database.put(blog.database.get(id) | {"title": "Mine"})
    assert deploy(blog).written == []
    blog.write({f"_docs/{id}.json": '{"title": "Two"}' for id in "ac"})
    blog.write({f"_docs/{id}.json": None for id in "bd"})
    [warning] = deploy(blog).findings.warnings
    assert warning.startswith(f"{blog.name}/c was edited")
    titles = {doc["_id"]: doc["title"] for doc in blog.http.docs()}
    assert titles == {"a": "Two", "c": "Mine", "d": "Mine"}


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("helpers/slug.js", "toLowerCase", "lower", "helpers/slug.js is broken at line 2"),
        ("views/by_slug/map.js", "emit(", "emit((", "views/by_slug/map.js is broken at line 3"),
        ("views/by_slug/map.js", "helpers/", "help/", "views/by_slug/map.js:2: no file matches"),
        ("helpers/slug.js", "\n}", "\n}// !code helpers/slug.js", "helpers/slug.js:3: .* itself"),
        ("shows/post.js", ".fill", ".fil", "shows/post.js is broken at line 1"),
        ("lists/slugs.js", "r.key", "row.key", "lists/slugs.js is broken at line 2"),
    ],
)
def test_a_fault_is_named_in_the_file_that_holds_it(blog, file, old, new, message):
    blog.write(DOCS)
    blog.edit(file, old, new)
    with pytest.raises(SkyloftError, match=f"^{message}"):
        deploy(blog, checked=True)
    assert blog.databases() == []


def test_a_folder_that_is_no_project_says_so(skyloft_servers, tmp_path):
    with pytest.raises(SkyloftError, match="is not a project"):
        project(skyloft_servers, tmp_path)

"""Small projects to deploy, in which `DB` stands for a database name that no other test has."""

from skyloft.couch import Database
from skyloft.design.change import content
from skyloft.design.deploy import rollback
from skyloft.operations.deploying import apply, project
from tests.support import Http, run, unique

MAP = "views/DB/items/by_name/map.js"
LOW = "views/DB/items/low/map.js"
HANDLER = "couchapp/DB/items/updates/restock.js"
VALIDATOR = "validate_doc_update/DB/validate_doc_update.js"
MODULE = "views/lib/item.js"
TOML = "skyloft.toml"

INVENTORY = {
    TOML: """name = "inventory"
variables.low = 5
[databases.DB]
members.roles = ["staff", "auditor"]
documents = [{ _id = "bolt", type = "item", name = "Bolt", count = 1 }]
refused = [{ type = "item", count = -1 }]
calls = [{ handler = "items/restock", id = "bolt", body = { amount = 2 } }]
[environments.production]
variables.low = 20
databases.DB.name = "DB_live"
""",
    MAP: """function (doc) {
  if (doc.type === "item") {
    emit(require("views/lib/item").key(doc), doc.count);
  }
}""",
    "views/DB/items/by_name/reduce.txt": "_sum",
    LOW: "function (doc) {\n  if (doc.count < {{ low }}) emit(doc._id);\n}",
    MODULE: 'const text = require("./text");\nexports.key = (doc) => text.fold(doc.name);',
    "views/lib/text.js": "exports.fold = function (name) {\n  return name.toLowerCase();\n};",
    HANDLER: """function (doc, req) {
  doc.count += JSON.parse(req.body).amount;
  return [doc, "restocked"];
}""",
    VALIDATOR: """function (doc) {
  if (doc.count < 0) {
    throw { forbidden: "count cannot be negative" };
  }
}""",
}


def edit(folder, file, old, new):
    text = (folder / file).read_text()
    assert old in text
    (folder / file).write_text(text.replace(old, new))


class App:
    def __init__(self, settings, folder):
        self.settings, self.folder, self.name = settings, folder, unique("db").lower()
        self.couch = settings.couch()
        self.database = Database(self.couch, self.name)
        self.http = Http(f"{settings.couchdb_urls[0]}/{self.name}")

    def named(self, text):
        return text.replace("DB", self.name)

    def write(self, files):
        """A file whose text is None is removed."""
        for name, text in files.items():
            path = self.folder / self.named(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                path.unlink()
            else:
                path.write_bytes(text if isinstance(text, bytes) else self.named(text).encode())

    def edit(self, file, old, new):
        edit(self.folder, self.named(file), old, new)

    def load(self, **options):
        return project(self.settings, self.folder, **options)

    def deploy(self, checked=True, **options):
        return apply(self.settings, self.load(**options), checked=checked)

    def rollback(self, **options):
        return rollback(self.couch, self.load(outline=True, **options))

    def run(self, *args):
        return run(self.settings, *args, "--source", self.folder)

    def designs(self, suffix=""):
        database = Database(self.couch, self.name + suffix)
        ids = [row["id"] for row in database.rows("_all_docs") if row["id"][0] == "_"]
        return {id[8:]: content(database.get(id, attachments=True)) for id in ids}

    def databases(self):
        return [name for name in self.couch.request("GET", "/_all_dbs") if self.name in name]

    def drop(self):
        for name in self.databases():
            Database(self.couch, name).request("DELETE")

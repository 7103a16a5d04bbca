// The `heal` handler: a pure function from a document's conflicting revisions to what mends them.
const types = require("lib/archive/types");
const http = require("lib/http");
const leaves = require("lib/leaves");

function mend(revisions) {
  const docs = revisions.filter((doc) => !doc._deleted);
  return docs.length < 2 ? leaves.NOTHING : types.of(docs[0]).heal(docs);
}

exports.heal = (req) => http.handle(req, Infinity, (body) => leaves.mendAll(body, mend));

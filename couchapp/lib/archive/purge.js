// The `purge` handler: a pure function from purge notes and documents to the changes to save.
const types = require("lib/archive/types");
const http = require("lib/http");
const json = require("lib/json");
const refuse = require("lib/refuse");
const storable = require("lib/storable");

const isList = (value) => Array.isArray(value) && value.every(json.isObject);

exports.purge = (req) =>
  http.handle(req, Infinity, ({ notes, docs }) => {
    if (!isList(notes) || !isList(docs)) {
      refuse.invalid("notes and docs", "must be lists of documents");
    }
    if (storable.hasEscapes(req.body)) {
      storable.check(docs, "docs", -1, true);
    }
    const save = [];
    for (const doc of docs) {
      const { purge } = types.of(doc);
      const left = purge ? purge(doc, notes) : doc;
      if (left !== doc) {
        save.push(left || { _id: doc._id, _rev: doc._rev, _deleted: true });
      }
    }
    return [null, http.reply({ save })];
  });

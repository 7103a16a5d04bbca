// The `read` handler: the track's point, or null, for each document. It lets a follower of the
// changes feed place a sentence at once, without waiting for an index or decoding it itself.
const fields = require("lib/archive/fields");
const http = require("lib/http");
const refuse = require("lib/refuse");
const storable = require("lib/storable");
const reading = require("views/lib/reading");

function read(doc) {
  fields.object(doc, "a document");
  if (doc.type !== "payload_telemetry") {
    return null;
  }
  fields.object(doc.data, "data");
  fields.raw(doc.data._raw);
  fields.object(doc.receivers, "receivers");
  const entries = Object.values(doc.receivers);
  entries.forEach((entry) => fields.object(entry, "a receiver"));
  return entries.length ? reading.point(doc) : null;
}

exports.read = (req) =>
  http.handle(req, Infinity, (body) => {
    if (!Array.isArray(body.docs)) {
      refuse.invalid("docs", "must be a list of documents");
    }
    if (storable.hasEscapes(req.body)) {
      storable.check(body.docs, "docs", -1, true);
    }
    return [null, http.reply({ points: body.docs.map(read) })];
  });

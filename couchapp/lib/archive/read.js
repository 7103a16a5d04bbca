// The `read` handler decodes without storing or waiting for an index. For `docs` it gives their
// `rows` in the readings view. For `sentences`, in base64, it gives their `payloads`, their `counts`
// and, of those with a fix, their `times` of day and `longitudes`. It takes `configurations` too.
const fields = require("lib/archive/fields");
const http = require("lib/http");
const { Parser } = require("lib/parser/parser");
const refuse = require("lib/refuse");
const storable = require("lib/storable");
const reading = require("views/lib/reading");
const sensors = require("views/lib/sensors");

function row(doc) {
  fields.object(doc, "a document");
  if (doc.type !== "payload_telemetry") {
    return null;
  }
  fields.sentence(doc);
  return Object.assign({ id: doc._id }, sensors.row(doc));
}

function decode(raw, parser) {
  const facts = reading.decode(raw);
  const data = parser && !reading.hasFix(facts) && parser.anyData(raw);
  return data && !data._fix_invalid ? Object.assign(facts, reading.parsedFacts(data)) : facts;
}

function decodeAll(sentences, parser) {
  const found = { payloads: [], counts: [], times: [], longitudes: [] };
  for (let i = 0; i < sentences.length; i++) {
    const facts = fields.isRaw(sentences[i]) ? decode(sentences[i], parser) : {};
    found.payloads[i] = facts.payload;
    found.counts[i] = facts.count;
    const placed = reading.hasFix(facts);
    found.times[i] = placed ? facts.timeOfDay : null;
    found.longitudes[i] = placed ? facts.longitude : null;
  }
  return found;
}

exports.read = (req) =>
  http.handle(req, Infinity, (body) => {
    if (Array.isArray(body.sentences)) {
      const parser = body.configurations && new Parser(body.configurations);
      return [null, http.reply(decodeAll(body.sentences, parser))];
    }
    if (!Array.isArray(body.docs)) {
      refuse.invalid("docs", "must be a list of documents");
    }
    if (storable.hasEscapes(req.body)) {
      storable.check(body.docs, "docs", -1, true);
    }
    return [null, http.reply({ rows: body.docs.map(row) })];
  });

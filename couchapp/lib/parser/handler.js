// The `parse` handler: a pure function of `configurations`. For `docs` it gives those that a parse
// changes. For a `payload` and a `time` it gives the id of the configuration that is `chosen`.
const fields = require("lib/archive/fields");
const http = require("lib/http");
const json = require("lib/json");
const { Parser } = require("lib/parser/parser");
const written = require("lib/parser/written");
const refuse = require("lib/refuse");
const storable = require("lib/storable");

function changes(parser, doc) {
  fields.object(doc, "a document");
  fields.sentence(doc);
  written.check(doc);
  const { data, parsed } = doc;
  parser.apply(doc);
  return !json.equal(parsed, doc.parsed) || !json.equal(data, doc.data);
}

exports.parse = (req) =>
  http.handle(req, Infinity, (body) => {
    if (storable.hasEscapes(req.body)) {
      storable.check(body, "", -2, true);
    }
    const parser = new Parser(body.configurations);
    if (typeof body.payload === "string") {
      const chosen = parser.choice.pick(body.payload, () => Number(body.time));
      return [null, http.reply({ chosen: chosen ? chosen.id : null })];
    }
    if (!Array.isArray(body.docs)) {
      refuse.invalid("docs", "must be a list of documents");
    }
    return [null, http.reply({ docs: body.docs.filter((doc) => changes(parser, doc)) })];
  });

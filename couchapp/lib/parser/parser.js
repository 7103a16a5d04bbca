// Parsing a sentence's document by the configuration that is in force for it.
const { Choice } = require("lib/parser/choice");
const written = require("lib/parser/written");
const refuse = require("lib/refuse");
const flight = require("validators/flight");
const configuration = require("validators/payload_configuration");
const shape = require("validators/shape");
const base64 = require("views/lib/base64");
const reading = require("views/lib/reading");

const PAYLOAD = /\$\$([^$,;*]+)/;

const checkAll = shape.list((doc, field) =>
  (doc && doc.type === "flight" ? flight : configuration).check(doc, field)
);

// `configurations` are payload_configuration documents, each with a `version`, and flights.
function Parser(configurations) {
  checkAll(configurations, "configurations");
  this.choice = new Choice(configurations, Date.now());
}

// The time in the views' keys, as it is before any configuration has had its say.
const timeOf = (data, receivers) => reading.read({ data, receivers }).key[1];

// The configuration for the first payload that the text names and that has one.
Parser.prototype.candidate = function (text, when) {
  for (let found; (found = PAYLOAD.exec(text)); text = text.slice(found.index + 2)) {
    const candidate = this.choice.pick(found[1], when);
    if (candidate) {
      return candidate;
    }
  }
  return undefined;
};

// The values from the first of a configuration's sentences that fits. `parsed` is told their keys,
// or else why the first one does not fit.
function attempt(parsers, bytes, text, parsed) {
  let error;
  for (let i = 0; i < parsers.length; i++) {
    try {
      const values = parsers[i](bytes, text);
      parsed.fields = Object.keys(values);
      return values;
    } catch (thrown) {
      error = error || refuse.caught(thrown).reason;
    }
  }
  parsed.error = error;
  return null;
}

// For a sentence whose day is not yet known: its values by any configuration that fits, or null.
Parser.prototype.anyData = function (raw) {
  const bytes = base64.decode(raw);
  const text = String.fromCharCode.apply(null, bytes);
  const candidates = this.choice.byPayload.get((PAYLOAD.exec(text) || [])[1]) || [];
  return attempt([].concat(...candidates.map((each) => each.parsers())), bytes, text, {});
};

// Replaces what a configuration wrote in `doc` by what the one in force writes.
Parser.prototype.apply = function (doc) {
  const data = written.dataWithout(doc);
  const bytes = base64.decode(data._raw);
  const text = String.fromCharCode.apply(null, bytes);
  const candidate = this.candidate(text, () => timeOf(data, doc.receivers));
  if (!candidate) {
    written.combine(doc, data);
    return;
  }
  const { payload, id, version } = candidate;
  const parsed = { payload, configuration: id, version };
  const values = attempt(candidate.parsers(), bytes, text, parsed);
  if (values && Object.keys(data).length === 1) {
    // As nearly always, no message has brought a field, so there is nothing to combine.
    values._raw = data._raw;
    doc.data = values;
    doc.parsed = parsed;
  } else {
    written.combine(doc, data, parsed, values);
  }
};

exports.Parser = Parser;

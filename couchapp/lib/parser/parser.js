// Parsing a sentence's document by the configuration that is in force for it.
const { Choice } = require("lib/parser/choice");
const written = require("lib/parser/written");
const refuse = require("lib/refuse");
const flight = require("validators/flight");
const configuration = require("validators/payload_configuration");
const shape = require("validators/shape");
const base64 = require("views/lib/base64");
const reading = require("views/lib/reading");

const PAYLOAD = /\$\$([^$,;*]+)/g;

// The data from the first of a configuration's sentences that fits, or else the first one's reason.
function attempt(candidate, bytes, text) {
  const parsers = candidate.parsers();
  let error;
  for (let i = 0; i < parsers.length; i++) {
    try {
      return { data: parsers[i](bytes, text) };
    } catch (thrown) {
      error = error || refuse.caught(thrown).reason;
    }
  }
  return { error };
}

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

// {data, parsed} for a sentence, or {} if it has no configuration.
Parser.prototype.read = function (data, receivers) {
  const bytes = base64.decode(data._raw);
  const text = String.fromCharCode.apply(null, bytes);
  let found, candidate;
  PAYLOAD.lastIndex = 0;
  while (!candidate && (found = PAYLOAD.exec(text))) {
    candidate = this.choice.pick(found[1], () => timeOf(data, receivers));
  }
  if (!candidate) {
    return {};
  }
  const result = attempt(candidate, bytes, text);
  const parsed = { payload: found[1], configuration: candidate.id, version: candidate.version };
  if (result.data) {
    parsed.fields = Object.keys(result.data);
  } else {
    parsed.error = result.error;
  }
  return { data: result.data, parsed };
};

// Replaces what a configuration wrote in `doc` by what the one in force writes.
Parser.prototype.apply = function (doc) {
  const data = written.dataWithout(doc);
  written.combine(doc, data, this.read(data, doc.receivers));
};

exports.Parser = Parser;

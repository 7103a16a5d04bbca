// Which configuration parses a payload's sentence.
const habitat = require("lib/parser/habitat");
const named = require("lib/parser/named");
const time = require("views/lib/time");

const COMPILERS = new Map([
  ["UKHAS", habitat.compile],
  [named.PROTOCOL, named.compile],
]);
// How far ahead the clock of whoever made a configuration may be.
const SLACK = 600000;

const byId = (a, b) => (a.id > b.id) - (a.id < b.id);

// What a configuration says of one payload. Its sentences are compiled when they are first needed.
function Candidate(doc, sentences) {
  this.id = doc._id;
  this.payload = sentences[0].callsign;
  this.version = doc.version;
  this.created = time.parse(doc.time_created);
  this.isNamed = sentences[0].protocol === named.PROTOCOL;
  this.since = doc.since === undefined ? -Infinity : time.parse(doc.since);
  this.sentences = sentences;
}

Candidate.prototype.parsers = function () {
  this.compiled = this.compiled || this.sentences.map((s) => COMPILERS.get(s.protocol)(s));
  return this.compiled;
};

// `docs` are configurations, each with a `version`, and flights.
function Choice(docs, now) {
  this.now = now;
  this.byPayload = new Map();
  for (const doc of docs.filter(({ type }) => type === "payload_configuration")) {
    const sentences = (doc.sentences || []).filter(({ protocol }) => COMPILERS.has(protocol));
    for (const payload of new Set(sentences.map(({ callsign }) => callsign))) {
      const own = sentences.filter(({ callsign }) => callsign === payload);
      const others = this.byPayload.get(payload) || [];
      this.byPayload.set(payload, others.concat(new Candidate(doc, own)));
    }
  }
  this.byPayload.forEach((candidates) =>
    candidates.sort((a, b) => b.since - a.since || b.created - a.created || byId(b, a))
  );
  this.flights = docs
    .filter((doc) => doc.type === "flight" && doc.approved)
    .map(({ _id, start, end, payloads }) => ({
      id: _id,
      start: time.parse(start),
      end: time.parse(end),
      payloads: payloads || [],
    }))
    .sort((a, b) => a.end - b.end || a.start - b.start || byId(a, b));
}

Choice.prototype.ofFlight = function (candidates, at) {
  for (const flight of this.flights.filter(({ start, end }) => start < at && at <= end)) {
    for (const listed of flight.payloads) {
      const found = candidates.find(({ id }) => id === listed);
      if (found) {
        return found;
      }
    }
  }
  return undefined;
};

// Names given by `payload set` come first, then an approved flight's configuration, then the
// newest. One dated in the future is the last resort. `when()` gives the time of the sentence.
Choice.prototype.pick = function (payload, when) {
  const all = this.byPayload.get(payload);
  if (!all || (all.length === 1 && all[0].since === -Infinity)) {
    return all && all[0];
  }
  const at = when();
  const begun = all.filter(({ since }) => since <= at);
  return (
    begun.find(({ isNamed }) => isNamed) ||
    this.ofFlight(begun, at) ||
    begun.find(({ created }) => created <= this.now + SLACK) ||
    begun[0]
  );
};

exports.Choice = Choice;

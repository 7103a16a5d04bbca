// An admin's note. Its times are Unix milliseconds.
const fields = require("lib/archive/fields");
const json = require("lib/json");
const refuse = require("lib/refuse");
const { expectable, prefixes } = require("lib/settings");
const storable = require("lib/storable");

function moment(value, field) {
  if (!Number.isSafeInteger(value)) {
    refuse.invalid(field, "must be Unix milliseconds, such as 1798891200000");
  }
}

function text(value, field) {
  if (typeof value !== "string" || value.length > 1000) {
    refuse.invalid(field, "must be text of at most 1,000 characters");
  }
}

const within = ([low, high], unit) =>
  function (value, field) {
    if (typeof value !== "number" || value < low || value > high) {
      refuse.invalid(field, `must be a number from ${low} to ${high}, in ${unit}`);
    }
  };

const STRETCH = { payload: text, since: moment, until: moment, reason: text };
// Each kind's fields. All are optional but `payload`, or in a purge `listener` in its place.
const KINDS = {
  hide: STRETCH,
  unhide: STRETCH,
  flight: { payload: text, at: moment, name: text, start: moment, end: moment },
  expect: {
    payload: text,
    burst_altitude: within(expectable.burst_altitude, "metres"),
    descent_rate: within(expectable.descent_rate, "metres a second"),
  },
  purge: { payload: text, listener: fields.callsign },
};
const COMMON = ["_id", "_rev", "_revisions", "type", "kind", "time"];

exports.check = function (doc, old, writer) {
  if (!writer.curates) {
    refuse.forbidden(`only an admin writes notes, and ${writer.name} is not one`);
  }
  const kind = typeof doc.kind === "string" && json.own(KINDS, doc.kind);
  if (!kind) {
    refuse.invalid("kind", `must be one of ${Object.keys(KINDS).join(", ")}`);
  }
  if (doc.kind === "purge" && !writer.mends) {
    refuse.forbidden(`only a server admin purges, and ${writer.name} is not one`);
  }
  if (!doc._id.startsWith(prefixes.note)) {
    refuse.invalid("_id", `must start with ${prefixes.note}`);
  }
  fields.unchanged(doc, old);
  fields.only(`a ${doc.kind} note`, COMMON.concat(Object.keys(kind)))(doc);
  storable.check(doc, "", 1);
  moment(doc.time, "time");
  Object.keys(kind).forEach((key) => doc[key] === undefined || kind[key](doc[key], key));
  if (Boolean(doc.payload) === Boolean(doc.listener)) {
    refuse.invalid("payload", 'must name the payload, such as "SKYLARK"');
  }
  if (doc.since > doc.until || doc.start > doc.end) {
    refuse.invalid("the start", "is later than the end");
  }
};

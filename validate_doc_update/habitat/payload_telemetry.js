// A sentence and its receivers. Only what differs from `old` is checked again.
// Sizes and counts do not bind a writer who mends, since the union of two sides may exceed them.
const fields = require("lib/archive/fields");
const rights = require("lib/archive/rights");
const json = require("lib/json");
const written = require("lib/parser/written");
const refuse = require("lib/refuse");
const { limits } = require("lib/settings");
const sha256 = require("lib/sha256");
const storable = require("lib/storable");

const KEYS = [
  "_id",
  "_rev",
  "_revisions",
  "type",
  "data",
  "receivers",
  "parsed",
  "revised",
  "purged",
];
const checkKeys = fields.only("a payload_telemetry document", KEYS);

function checkKept(old, next, field) {
  const path = json.dropped(old, next);
  if (path !== undefined) {
    refuse.invalid(`${field}.${path}`, "cannot be removed");
  }
}

function checkRaw(doc, old) {
  if (old) {
    if (doc.data._raw !== old.data._raw) {
      refuse.invalid("data._raw", "never changes");
    }
    return;
  }
  fields.raw(doc.data._raw);
  if (doc._id !== sha256.hex(doc.data._raw)) {
    refuse.invalid("_id", "must be the SHA-256, in hex, of the text of data._raw");
  }
}

const unchanged = (doc, old) =>
  json.equal(old.data, doc.data) &&
  json.equal(old.parsed, doc.parsed) &&
  json.equal(old.revised, doc.revised);

// What a message brought stays. What a configuration wrote beside it may go, and has room of its own.
function checkParsed(doc, old, writer) {
  if (unchanged(doc, old || { data: { _raw: doc.data._raw } })) {
    return;
  }
  rights.checkParser(writer);
  storable.check(doc.data, "data", 2);
  written.check(doc);
  if (old) {
    checkKept(written.dataWithout(old), written.dataWithout(doc), "data");
  }
  fields.position(doc.data, false);
  if (!writer.mends) {
    storable.checkSize(doc.data, "data", limits.message_bytes * (doc.parsed ? 3 : 1));
  }
  if (doc.revised !== undefined) {
    fields.object(doc.revised, "revised");
    fields.only("data", Object.keys(doc.data))(doc.revised);
    Object.keys(doc.revised).forEach((key) => fields.time(doc.revised[key], `revised.${key}`));
  }
}

function checkReceiver(callsign, entry, before, writer) {
  const field = `receivers.${callsign}`;
  fields.callsign(callsign, "receivers: a callsign");
  rights.checkCallsign(writer, callsign);
  fields.object(entry, field);
  storable.check(entry, field, 2);
  fields.times(entry, `${field}.`);
  if (before) {
    checkKept(before, entry, field);
  }
  if (!writer.mends) {
    fields.receiverSize(entry, field);
  }
}

function checkReceivers(receivers, before, writer) {
  fields.object(receivers, "receivers");
  const count = Object.keys(receivers).length;
  if (!count) {
    refuse.invalid("receivers", "must hold at least one callsign");
  }
  for (const callsign in receivers) {
    const old = json.own(before, callsign);
    if (!old && !writer.mends) {
      rights.checkRoom(writer, callsign, count);
    }
    if (!old || !json.equal(old, receivers[callsign])) {
      checkReceiver(callsign, receivers[callsign], old, writer);
    }
  }
}

// Only a purge removes receivers, and it adds their number to `purged`.
function checkRemovals(doc, old, writer) {
  const purged = (old && old.purged) || 0;
  if ((doc.purged || 0) !== purged) {
    if (!writer.parses || !Number.isSafeInteger(doc.purged) || doc.purged < purged) {
      refuse.forbidden("purged: only a purge counts the receivers that it removed");
    }
    if (writer.mends) {
      return;
    }
  }
  for (const callsign in old ? old.receivers : {}) {
    if (json.own(doc.receivers, callsign) === undefined) {
      refuse.invalid(`receivers.${callsign}`, "cannot be removed");
    }
  }
}

exports.check = function (doc, old, writer) {
  checkKeys(doc);
  fields.object(doc.data, "data");
  checkRaw(doc, old);
  checkParsed(doc, old, writer);
  checkReceivers(doc.receivers, old ? old.receivers : {}, writer);
  checkRemovals(doc, old, writer);
  if (old && !writer.parses && json.equal(old.receivers, doc.receivers)) {
    refuse.forbidden(`receivers: ${writer.name} writes only to change an entry of its own`);
  }
};

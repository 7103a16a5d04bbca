// A listener's position or information.
const fields = require("lib/archive/fields");
const info = require("lib/archive/info");
const rights = require("lib/archive/rights");
const json = require("lib/json");
const refuse = require("lib/refuse");
const { limits } = require("lib/settings");
const storable = require("lib/storable");

const REVISION = ["_rev", "_revisions"];
const checkKeys = fields.only(
  "a listener document",
  ["_id", "type", "data", "metadata"].concat(REVISION, fields.TIMES)
);

// Clients choose their own ids, but none may take one that a later upload will need.
function checkId(doc) {
  if (/^[0-9a-f]{64}$/.test(doc._id)) {
    refuse.invalid("_id", "looks like a sentence's; use one from /_uuids");
  }
  if (doc._id.startsWith(info.PREFIX)) {
    const prefix = info.prefix(doc.data.callsign);
    const numbered = /^0\d{8}(-[0-9a-f]{16})*$/.test(doc._id.slice(prefix.length));
    if (doc.type !== "listener_info" || !doc._id.startsWith(prefix) || !numbered) {
      refuse.invalid(
        "_id",
        `starts with ${info.PREFIX}, which is kept for the listener_info handler`
      );
    }
  }
}

exports.check = function (doc, old, writer) {
  checkKeys(doc);
  storable.check(doc, "", 1);
  if (old && !json.equal(json.without(old, REVISION), json.without(doc, REVISION))) {
    refuse.forbidden(`a ${doc.type} document never changes; add a new one`);
  }
  fields.object(doc.data, "data");
  fields.callsign(doc.data.callsign, "data.callsign");
  rights.checkCallsign(writer, doc.data.callsign);
  fields.times(doc, "");
  fields.position(doc.data, doc.type === "listener_telemetry");
  storable.checkSize(doc.data, "data", limits.message_bytes);
  if (doc.metadata !== undefined) {
    fields.object(doc.metadata, "metadata");
    storable.checkSize(doc.metadata, "metadata", limits.receiver_bytes);
  }
  checkId(doc);
};

// A listener's position or information.
const fields = require("lib/archive/fields");
const info = require("lib/archive/info");
const rights = require("lib/archive/rights");
const refuse = require("lib/refuse");
const { prefixes } = require("lib/settings");
const storable = require("lib/storable");

const checkKeys = fields.only(
  "a listener document",
  ["_id", "_rev", "_revisions", "type", "data", "metadata", "time_corrected"].concat(fields.TIMES)
);

// Information may have any free id, but a numbered one must be its own callsign's.
function checkId(doc) {
  if (doc._id.startsWith(prefixes.info)) {
    const prefix = info.prefix(doc.data.callsign);
    const numbered = /^0\d{8}(-[0-9a-f]{16})*$/.test(doc._id.slice(prefix.length));
    if (doc.type !== "listener_info" || !doc._id.startsWith(prefix) || !numbered) {
      refuse.invalid(
        "_id",
        `starts with ${prefixes.info}, which is kept for the listener_info handler`
      );
    }
  }
}

exports.check = function (doc, old, writer) {
  checkKeys(doc);
  storable.check(doc, "", 1);
  fields.unchanged(doc, old);
  fields.object(doc.data, "data");
  fields.callsign(doc.data.callsign, "data.callsign");
  rights.checkCallsign(writer, doc.data.callsign);
  fields.times(doc, "");
  fields.position(doc.data, doc.type === "listener_telemetry");
  if (doc.metadata !== undefined) {
    fields.object(doc.metadata, "metadata");
  }
  if (!writer.mends) {
    fields.listenerSize(doc);
  }
  checkId(doc);
};

// The document for a LISTENER_TELEM or LISTENER_INFO message.
const fields = require("lib/archive/fields");
const rights = require("lib/archive/rights");
const { limits } = require("lib/settings");
const storable = require("lib/storable");

// The caller gives it its id.
exports.document = function (message, sender, now) {
  const isPosition = message.type === "LISTENER_TELEM";
  rights.checkCallsign(sender, message.callsign);
  fields.position(message.data, isPosition);
  const doc = {
    type: isPosition ? "listener_telemetry" : "listener_info",
    time_created: message.time_created || now,
    time_uploaded: message.time_uploaded || now,
    time_server: now,
    data: Object.assign({}, message.data, { callsign: message.callsign }),
  };
  storable.checkSize(doc.data, "data", limits.message_bytes);
  if (message.metadata) {
    storable.checkSize(message.metadata, "metadata", limits.receiver_bytes);
    doc.metadata = message.metadata;
  }
  return doc;
};

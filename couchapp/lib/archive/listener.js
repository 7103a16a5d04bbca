// The document for a LISTENER_TELEM or LISTENER_INFO message.
const clock = require("lib/archive/clock");
const fields = require("lib/archive/fields");
const rights = require("lib/archive/rights");
const json = require("lib/json");
const refuse = require("lib/refuse");

// The caller gives it its id.
function document(message, sender, now) {
  rights.checkCallsign(sender, message.callsign);
  fields.position(message.data, message.stores === "listener_telemetry");
  const doc = {
    type: message.stores,
    time_created: message.time_created || now,
    time_uploaded: message.time_uploaded || now,
    time_corrected: clock.corrected(message, now),
    time_server: now,
    data: Object.assign({}, message.data, { callsign: message.callsign }),
    metadata: message.metadata || undefined,
  };
  fields.listenerSize(doc);
  return doc;
}

// A position's id is taken only when an upload is repeated.
function Position(id, stored) {
  this.id = id;
  this.doc = stored[0];
  this.added = [];
}

Position.prototype.add = function (message, sender, now) {
  const doc = Object.assign(document(message, sender, now), { _id: this.id });
  if (!this.doc) {
    this.added.push((this.doc = doc));
    return "created";
  }
  return json.equal(this.doc.data, doc.data)
    ? "unchanged"
    : refuse.forbidden("_id belongs to another document");
};

Position.prototype.docs = function () {
  return this.added;
};

Object.assign(exports, { document, Position });

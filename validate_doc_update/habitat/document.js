// The rules for every write to the archive. They hold when `old` is null though the document
// exists, as happens in replication.
const rights = require("lib/archive/rights");
const json = require("lib/json");
const refuse = require("lib/refuse");
const listener = require("validators/listener");
const payloadTelemetry = require("validators/payload_telemetry");

const RULES = {
  payload_telemetry: payloadTelemetry.check,
  listener_telemetry: listener.check,
  listener_info: listener.check,
  // How habitat's uploaders spell listener_info, when they write to CouchDB without the gateway.
  listener_information: listener.check,
};

function check(doc, old, user, security) {
  const writer = rights.of(user, security);
  if (doc._deleted) {
    if (!writer.mends) {
      refuse.forbidden("_deleted: only an admin deletes");
    }
    return;
  }
  // A replicated revision comes with its number; a new one still has its parent's.
  writer.skips = writer.mends && old !== null && doc._rev !== old._rev;
  const rules = typeof doc.type === "string" && json.own(RULES, doc.type);
  if (!rules) {
    refuse.invalid("type", `must be one of ${Object.keys(RULES).join(", ")}`);
  }
  if (old && old.type !== doc.type) {
    refuse.invalid("type", "never changes");
  }
  rules(doc, old, writer);
}

exports.validate = refuse.validator(check);

// A receiver's entry in a sentence's document, as a message or another site's version changes it.
const clock = require("lib/archive/clock");
const fields = require("lib/archive/fields");
const json = require("lib/json");
const time = require("views/lib/time");

// An entry whose day `ingest` had to assume gives way to any other, however old.
const givesWay = (entry, created) => time.isAssumed(entry.time_assumed, created);

// When an entry counts as written, for putting two sites' versions in order.
exports.rank = (entry) =>
  (time.parse(entry.time_server) || 0) - (givesWay(entry, entry.time_created) ? 2 ** 52 : 0);

// The entry after a message: `old` itself if that changes nothing.
exports.next = function (old, message, now) {
  const { metadata, time_created: created } = message;
  if (old && metadata && givesWay(metadata, created)) {
    return old;
  }
  const merged = metadata ? json.merge(old, json.without(metadata, fields.TIMES)) : old || {};
  const retimed =
    !old || (created !== undefined && time.parse(created) !== time.parse(old.time_created));
  if (merged === old && !retimed) {
    return old;
  }
  const entry = merged === old ? Object.assign({}, old) : merged;
  if (retimed) {
    entry.time_created = created || now;
    const corrected = clock.corrected(message, now);
    if (corrected) {
      entry.time_corrected = corrected;
    }
  }
  entry.time_uploaded = message.time_uploaded || now;
  entry.time_server = now;
  if (old || metadata) {
    fields.receiverSize(entry, "metadata");
  }
  return entry;
};

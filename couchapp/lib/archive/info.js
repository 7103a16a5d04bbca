// A callsign's listener_info documents are numbered 1, 2, 3... in their ids. So the latest can be
// found without a view, and two uploads that race for the next number collide.
const json = require("lib/json");
const sha256 = require("lib/sha256");
const time = require("views/lib/time");

exports.PREFIX = "listener_info:";

exports.prefix = (callsign) => `${exports.PREFIX}${sha256.hex(callsign).slice(0, 32)}:`;

exports.id = (prefix, number) => prefix + String(number).padStart(9, "0");

exports.number = (prefix, id) => parseInt(id.slice(prefix.length), 10) || 0;

exports.fingerprint = (data) => sha256.hex(json.canonical(data));

// The document that `doc` has to differ from. `history` is in the order of its ids. That is the
// latest one, unless `doc` is a replay of an earlier one, as when a file is ingested again.
exports.predecessor = function (history, doc) {
  const created = time.parse(doc.time_created);
  const latest = history[history.length - 1];
  const replayed =
    latest &&
    created < time.parse(latest.time_created) &&
    history.find((old) => time.parse(old.time_created) === created && json.equal(old.data, doc.data));
  return replayed || latest;
};

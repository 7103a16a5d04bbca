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

// The document in `history` that makes `doc` needless: the latest by time or, as when a file is
// ingested again, the one that was in force at `doc`'s time. Of equal times the later id counts.
exports.duplicateOf = function (history, doc) {
  const when = (each) => time.estimate([each]);
  const latest = (docs) =>
    docs.reduce((best, each) => (best && when(best) > when(each) ? best : each), null);
  const candidates = [latest(history), latest(history.filter((old) => when(old) <= when(doc)))];
  return candidates.find((old) => old && json.equal(old.data, doc.data));
};

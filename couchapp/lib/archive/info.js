// A callsign's listener_info documents are numbered 1, 2, 3... in their ids. So the latest can be
// found without a view, and two uploads that race for the next number collide.
const fields = require("lib/archive/fields");
const listener = require("lib/archive/listener");
const json = require("lib/json");
const { limits, prefixes } = require("lib/settings");
const sha256 = require("lib/sha256");
const time = require("views/lib/time");

const prefix = (callsign) => `${prefixes.info}${sha256.hex(callsign).slice(0, 32)}:`;
const id = (start, number) => start + String(number).padStart(9, "0");
const fingerprint = (data) => sha256.hex(json.canonical(data));

// The document in `history` that makes `doc` needless: the latest by time or, as when a file is
// ingested again, the one that was in force at `doc`'s time. Of equal times the later id counts.
function duplicateOf(history, doc) {
  const when = (each) => time.estimate([each]);
  const latest = (docs) =>
    docs.reduce((best, each) => (best && when(best) > when(each) ? best : each), null);
  const candidates = [latest(history), latest(history.filter((old) => when(old) <= when(doc)))];
  const wanted = fingerprint(doc.data);
  return candidates.find((old) => old && (old.fingerprint || fingerprint(old.data)) === wanted);
}

// A callsign's documents while messages are added. `stored` holds its last ones in order, each
// whole or as {_id, fingerprint}.
function History(start, stored) {
  stored.forEach((doc) => doc.fingerprint || fields.object(doc.data, "stored data"));
  this.start = start;
  this.stored = stored;
  this.added = [];
}

History.prototype.add = function (message, sender, now) {
  const doc = listener.document(message, sender, now);
  const history = this.stored.concat(this.added).slice(-limits.info_history);
  const previous = duplicateOf(history, doc);
  if (previous) {
    return { result: "unchanged", id: previous._id };
  }
  const last = history.length ? history[history.length - 1]._id.slice(this.start.length) : "";
  doc._id = id(this.start, (parseInt(last, 10) || 0) + 1);
  this.added.push(doc);
  return { result: "created", id: doc._id };
};

History.prototype.docs = function () {
  return this.added;
};

Object.assign(exports, { prefix, id, fingerprint, History });

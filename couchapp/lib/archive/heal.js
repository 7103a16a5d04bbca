// The `heal` handler: a pure function from a document's conflicting revisions to their union.
const fields = require("lib/archive/fields");
const http = require("lib/http");
const json = require("lib/json");
const leaves = require("lib/leaves");
const sha256 = require("lib/sha256");
const time = require("views/lib/time");

// Merges values from the oldest to the newest. Ties go by content, so that every site agrees.
function mergeInOrder(versions) {
  const text = (version) => json.canonical(version.value);
  versions.sort((a, b) => a.time - b.time || (text(a) > text(b)) - (text(a) < text(b)));
  return versions
    .slice(1)
    .reduce((merged, version) => keep(merged, version.value), versions[0].value);
}

// `json.merge`, except that a stored null is kept as a key, since no key may go missing.
function keep(old, next) {
  if (!json.isObject(old) || !json.isObject(next)) {
    return json.isAbsent(next) && old !== undefined ? old : next;
  }
  const result = Object.assign({}, old);
  Object.keys(next).forEach((key) => (result[key] = keep(json.own(old, key), next[key])));
  return result;
}

// Unites one of the documents' objects key by key. `when(doc, key)` dates a document's value.
function uniteField(docs, field, when) {
  const versions = new Map();
  for (const doc of docs) {
    for (const key of Object.keys(doc[field] || {})) {
      const version = { value: doc[field][key], time: time.parse(when(doc, key)) || 0 };
      versions.set(key, (versions.get(key) || []).concat(version));
    }
  }
  const result = {};
  versions.forEach((list, key) => (result[key] = mergeInOrder(list)));
  return result;
}

function uniteSentence(docs) {
  const revised = (doc, key) => json.own(doc.revised || {}, key);
  const united = {
    type: "payload_telemetry",
    data: uniteField(docs, "data", revised),
    receivers: uniteField(
      docs,
      "receivers",
      (doc, callsign) => doc.receivers[callsign].time_server
    ),
  };
  if (docs.some((doc) => doc.revised)) {
    united.revised = uniteField(docs, "revised", revised);
  }
  return leaves.settle(docs, united, []);
}

// Listener documents never change, so the winner stays and each different loser gets an id of its own.
function separate(docs) {
  const [winner] = docs;
  const copies = docs
    .filter((doc) => !json.equal(doc.data, winner.data) || doc.type !== winner.type)
    .map(leaves.content)
    .map((doc) =>
      Object.assign(doc, { _id: `${winner._id}-${sha256.hex(json.canonical(doc)).slice(0, 16)}` })
    );
  return leaves.settle(docs, leaves.content(winner), copies);
}

function mend(revisions) {
  const docs = revisions.filter((doc) => !doc._deleted);
  if (docs.length < 2) {
    return leaves.NOTHING;
  }
  docs.forEach((doc) => fields.object(doc.data, "data"));
  if (docs[0].type !== "payload_telemetry") {
    return separate(docs);
  }
  for (const doc of docs) {
    fields.object(doc.receivers, "receivers");
    Object.keys(doc.receivers).forEach((callsign) =>
      fields.object(doc.receivers[callsign], "a receiver")
    );
  }
  return uniteSentence(docs);
}

exports.heal = (req) => http.handle(req, Infinity, (body) => leaves.mendAll(body, mend));

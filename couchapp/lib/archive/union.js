// Healing a sentence: its revisions are merged as their messages would have been, oldest first.
const receiver = require("lib/archive/receiver");
const fields = require("lib/archive/fields");
const json = require("lib/json");
const leaves = require("lib/leaves");
const written = require("lib/parser/written");
const time = require("views/lib/time");

// Ties go by content, so that every site agrees.
function mergeInOrder(versions) {
  const text = (version) => json.canonical(version.value);
  versions.sort((a, b) => a.rank - b.rank || (text(a) > text(b)) - (text(a) < text(b)));
  return versions.reduce((merged, version) => json.merge(merged, version.value, true), undefined);
}

// Unites one of the documents' objects key by key. `rank(doc, key)` orders their values.
function uniteField(docs, field, rank) {
  const versions = new Map();
  for (const doc of docs) {
    for (const key of Object.keys(doc[field] || {})) {
      const version = { value: doc[field][key], rank: rank(doc, key) };
      versions.set(key, (versions.get(key) || []).concat(version));
    }
  }
  const result = {};
  versions.forEach((list, key) => (result[key] = mergeInOrder(list)));
  return result;
}

// What configurations wrote is not united, or a name that was taken back would return. The winner's
// stays until the sentence is parsed again.
exports.unite = function (docs) {
  docs.forEach(fields.sentence);
  docs.forEach(written.check);
  const brought = docs.map((doc) => ({ data: written.dataWithout(doc), revised: doc.revised }));
  const revised = (doc, key) => time.parse(json.own(doc.revised || {}, key)) || 0;
  const united = {
    type: "payload_telemetry",
    data: uniteField(brought, "data", revised),
    receivers: uniteField(docs, "receivers", (doc, key) => receiver.rank(doc.receivers[key])),
  };
  written.combine(united, united.data, docs[0].parsed, docs[0].data);
  if (docs.some((doc) => doc.revised)) {
    united.revised = uniteField(docs, "revised", revised);
  }
  if (docs.some((doc) => doc.purged)) {
    united.purged = Math.max(...docs.map((doc) => Number(doc.purged) || 0));
  }
  return leaves.settle(docs, united, []);
};

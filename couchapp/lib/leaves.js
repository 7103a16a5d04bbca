// What every `heal` handler shares. It is given the leaf revisions of documents, deleted ones
// too, and answers for each document with what to `save`, and what to `remove` once that is saved.
// `drop` names other documents that have to go with it.
const http = require("lib/http");
const json = require("lib/json");
const refuse = require("lib/refuse");
const sha256 = require("lib/sha256");
const storable = require("lib/storable");

exports.NOTHING = { save: [], remove: [] };

exports.content = (doc) => json.without(doc, ["_id", "_rev"]);

// `healed` tells the removal of a losing revision from the deletion of the document.
exports.tombstone = (doc) => ({ _id: doc._id, _rev: doc._rev, _deleted: true, healed: true });

// The first of the live revisions `docs` takes `content`, unless it has it; the others go.
exports.settle = function (docs, content, alsoSave) {
  const [winner] = docs;
  const upToDate = json.equal(exports.content(winner), content);
  const next = Object.assign({ _id: winner._id, _rev: winner._rev }, content);
  return {
    save: (upToDate ? [] : [next]).concat(alsoSave),
    remove: docs.slice(1).map(exports.tombstone),
  };
};

// Makes the healing of documents that never change: the winner stays, and each loser whose
// `essence` differs gets an id of its own.
exports.keepEach = (essence) =>
  function (docs) {
    const [winner] = docs;
    const idOf = (doc) => `${winner._id}-${sha256.hex(json.canonical(doc)).slice(0, 16)}`;
    const copies = docs
      .filter((doc) => !json.equal(essence(doc), essence(winner)))
      .map(exports.content)
      .map((doc) => Object.assign(doc, { _id: idOf(doc) }));
    return exports.settle(docs, exports.content(winner), copies);
  };

// CouchDB's own order: the longest history wins, then the highest hash.
function winnerFirst(a, b) {
  return parseInt(b._rev, 10) - parseInt(a._rev, 10) || (a._rev < b._rev) - (a._rev > b._rev);
}

const isLeaf = (doc) =>
  json.isObject(doc) && typeof doc._id === "string" && typeof doc._rev === "string";

// `mend` gets one document's leaves, the winner first.
exports.mendAll = function (body, mend) {
  if (
    !Array.isArray(body.groups) ||
    !body.groups.every((group) => Array.isArray(group) && group.every(isLeaf))
  ) {
    refuse.invalid(
      "groups",
      "must be a list that holds, for each document, the list of its leaf revisions"
    );
  }
  const groups = body.groups.map((group) => {
    try {
      // A receiver's entry lies one level deeper in its document than in its message.
      group.forEach((doc) => storable.check(doc, "", 0, true));
      return mend(group.sort(winnerFirst));
    } catch (thrown) {
      return Object.assign({ reason: refuse.caught(thrown).reason }, exports.NOTHING);
    }
  });
  return [null, http.reply({ groups })];
};

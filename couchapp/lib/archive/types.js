// The archive's document types. For each:
//   ids    the ids that are kept for it. With none, its writer chooses any other id
//   check  its validator: (doc, old, writer)
//   Merge  how messages become its documents: `new Merge(id, stored)` has `add` and `docs`
//   heal   what becomes of its conflicting revisions, the winner first
//   purge  what is left of one after purges: itself, a changed copy, or null
const info = require("lib/archive/info");
const listener = require("lib/archive/listener");
const sentence = require("lib/archive/sentence");
const union = require("lib/archive/union");
const json = require("lib/json");
const leaves = require("lib/leaves");
const refuse = require("lib/refuse");
const { prefixes } = require("lib/settings");
const checkListener = require("validators/listener").check;
const checkNote = require("validators/note").check;
const checkSentence = require("validators/payload_telemetry").check;
const purging = require("lib/archive/purging");
const spelling = require("views/lib/spelling");

const keepEachData = leaves.keepEach((doc) => [doc.type, doc.data]);

const TYPES = {
  payload_telemetry: {
    ids: /^[0-9a-f]{64}$/,
    check: checkSentence,
    Merge: sentence.Sentence,
    heal: union.unite,
    purge: purging.sentence,
  },
  listener_telemetry: {
    check: checkListener,
    Merge: listener.Position,
    heal: keepEachData,
    purge: purging.listener,
  },
  listener_info: {
    ids: new RegExp(`^${prefixes.info}`),
    check: checkListener,
    Merge: info.History,
    heal: keepEachData,
    purge: purging.listener,
  },
  note: {
    ids: new RegExp(`^${prefixes.note}`),
    check: checkNote,
    heal: leaves.keepEach(leaves.content),
  },
};

// The row for a document, which is refused if there is none.
exports.of = function (doc) {
  const type = typeof doc.type === "string" && json.own(TYPES, spelling.typeOf(doc));
  return type || refuse.invalid("type", `must be one of ${Object.keys(TYPES).join(", ")}`);
};

// No document may take an id that one of another type will need.
exports.checkId = function (type, id) {
  if (type.ids && type.ids.test(id)) {
    return;
  }
  for (const name in TYPES) {
    if (TYPES[name].ids && TYPES[name].ids.test(id)) {
      refuse.invalid("_id", `is of the form that is kept for ${name}; use one from /_uuids`);
    }
  }
};

// The archive's document types. For each:
//   ids    the ids that are kept for it. With none, its writer chooses any other id
//   check  its validator: (doc, old, writer)
//   Merge  how messages become its documents: `new Merge(id, stored)` has `add` and `docs`
//   heal   what becomes of its conflicting revisions, the winner first
//   purge  what is left of one after purges: itself, a changed copy, or null
//   removable  whether those who write configurations may delete one
const info = require("lib/archive/info");
const listener = require("lib/archive/listener");
const rights = require("lib/archive/rights");
const sentence = require("lib/archive/sentence");
const union = require("lib/archive/union");
const json = require("lib/json");
const leaves = require("lib/leaves");
const refuse = require("lib/refuse");
const { limits, prefixes } = require("lib/settings");
const storable = require("lib/storable");
const flight = require("validators/flight");
const configuration = require("validators/payload_configuration");
const checkListener = require("validators/listener").check;
const checkNote = require("validators/note").check;
const checkSentence = require("validators/payload_telemetry").check;
const purging = require("lib/archive/purging");
const spelling = require("views/lib/spelling");
const time = require("views/lib/time");

const keepEachData = leaves.keepEach((doc) => [doc.type, doc.data]);

// A configuration is replaced whole. Flights have no time, so CouchDB's winner stays.
function keepNewest(docs) {
  const made = (doc) => time.parse(doc.time_created) || 0;
  const newest = docs.reduce((best, doc) => (made(doc) > made(best) ? doc : best));
  return leaves.settle(docs, leaves.content(newest), []);
}

const configuring = (checkShape) =>
  function (doc, old, writer) {
    rights.checkConfigurer(writer);
    storable.check(doc, "", 1, true);
    storable.checkSize(json.without(doc, ["_revisions"]), "the document", limits.message_bytes);
    checkShape(doc, "");
  };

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
  payload_configuration: {
    ids: new RegExp(`^${prefixes.fields}`),
    check: configuring(configuration.check),
    removable: true,
    heal: keepNewest,
  },
  flight: {
    check: configuring(flight.check),
    removable: true,
    heal: keepNewest,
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

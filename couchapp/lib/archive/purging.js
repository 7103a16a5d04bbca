// What purge notes take from a document. They reach only what was stored before they were written,
// so a payload can fly again and a listener can come back.
const fields = require("lib/archive/fields");
const rights = require("lib/archive/rights");
const json = require("lib/json");
const reading = require("views/lib/reading");
const time = require("views/lib/time");

const storedAt = (entry) => time.parse(entry.time_server) || 0;

const takesListener = (notes, callsign, entry) =>
  notes.some(
    (note) =>
      typeof note.listener === "string" &&
      storedAt(entry) <= note.time &&
      rights.fold(note.listener) === rights.fold(callsign)
  );

exports.listener = function (doc, notes) {
  fields.object(doc.data, "data");
  fields.callsign(doc.data.callsign, "data.callsign");
  return takesListener(notes, doc.data.callsign, doc) ? null : doc;
};

exports.sentence = function (doc, notes) {
  fields.sentence(doc);
  const callsigns = Object.keys(doc.receivers);
  const first = Math.min(...callsigns.map((callsign) => storedAt(doc.receivers[callsign])));
  const payloads = notes.filter((note) => note.payload && first <= note.time);
  if (payloads.length) {
    const [payload] = reading.read(doc).key;
    if (payloads.some((note) => note.payload === payload)) {
      return null;
    }
  }
  const gone = callsigns.filter((each) => takesListener(notes, each, doc.receivers[each]));
  if (gone.length === callsigns.length) {
    return null;
  }
  // The validator lets receivers go only when `purged` counts them.
  const left = {
    receivers: json.without(doc.receivers, gone),
    purged: (doc.purged || 0) + gone.length,
  };
  return gone.length ? Object.assign({}, doc, left) : doc;
};

// Merging a RECEIVED_TELEM or TELEM message into its payload_telemetry document.
const fields = require("lib/archive/fields");
const receiver = require("lib/archive/receiver");
const rights = require("lib/archive/rights");
const json = require("lib/json");
const written = require("lib/parser/written");
const refuse = require("lib/refuse");
const { limits } = require("lib/settings");
const storable = require("lib/storable");

function nextData(old, message, sender) {
  rights.checkParser(sender);
  const data = json.merge(old, message.data);
  if (typeof data._protocol !== "string" || !data._protocol) {
    refuse.invalid("data._protocol", 'must name the protocol, such as "UKHAS"');
  }
  fields.position(data, false);
  storable.checkSize(data, "data", limits.message_bytes);
  return data;
}

// Notes when each field was overwritten, so that healing can tell the new value from the old.
function noteRevised(doc, old, data, now) {
  for (const key in old) {
    if (data[key] !== old[key]) {
      doc.revised = Object.assign({}, doc.revised, { [key]: now });
    }
  }
}

// A sentence's document while messages are merged into it. `stored` lists it, if it exists.
function Sentence(id, [stored]) {
  if (stored && stored.type !== "payload_telemetry") {
    refuse.invalid("the id", "belongs to a document that is not a sentence");
  }
  if (stored) {
    fields.object(stored.data, "stored data");
    fields.object(stored.receivers, "stored receivers");
    written.check(stored);
  }
  this.id = id;
  this.doc = stored;
  this.count = stored ? Object.keys(stored.receivers).length : 0;
  this.changed = false;
}

// Returns "created", "updated" or "unchanged". A refused message leaves the document as it was.
Sentence.prototype.add = function (message, sender, now) {
  const callsign = message.callsign;
  const _raw = message.data._raw;
  const doc = this.doc || {
    _id: this.id,
    type: "payload_telemetry",
    data: { _raw },
    receivers: {},
  };
  if (doc.data._raw !== _raw) {
    refuse.invalid("the id", "must be the SHA-256, in hex, of the text of data._raw");
  }
  const brought = message.type === "TELEM" ? written.dataWithout(doc) : null;
  const data = brought && nextData(brought, message, sender);
  let old, entry;
  if (callsign) {
    rights.checkCallsign(sender, callsign);
    old = json.own(doc.receivers, callsign);
    if (!old) {
      rights.checkRoom(sender, callsign, this.count + 1);
    }
    entry = receiver.next(old, message, now);
  } else if (!this.doc) {
    refuse.invalid("callsign", "is needed, because this sentence is not stored yet");
  }
  if (data === brought && entry === old) {
    return "unchanged";
  }

  if (data !== brought) {
    noteRevised(doc, brought, data, now);
    written.combine(doc, data, doc.parsed, doc.data);
  }
  if (entry !== old) {
    doc.receivers[callsign] = entry;
    this.count += old ? 0 : 1;
  }
  const result = this.doc ? "updated" : "created";
  this.doc = doc;
  this.changed = true;
  return result;
};

Sentence.prototype.docs = function (parser) {
  if (this.changed && parser) {
    parser.apply(this.doc);
  }
  return this.changed ? [this.doc] : [];
};

exports.Sentence = Sentence;

// The shape of each field. Handlers check messages with these, and the validator documents.
const json = require("lib/json");
const refuse = require("lib/refuse");
const { limits } = require("lib/settings");
const storable = require("lib/storable");
const time = require("views/lib/time");

const BASE64 = /^[A-Za-z0-9+/]+={0,2}$/;

exports.object = function (value, field) {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    refuse.invalid(field, "must be an object");
  }
};

// Makes a check that an object has no keys but these.
exports.only = function (kind, keys) {
  const allowed = Object.create(null);
  keys.forEach((key) => (allowed[key] = true));
  return function (object) {
    for (const key in object) {
      if (!allowed[key]) {
        refuse.invalid(key.slice(0, 40), `is not a field of ${kind}, which has ${keys.join(", ")}`);
      }
    }
  };
};

exports.callsign = function (value, field) {
  if (typeof value !== "string" || !value.trim()) {
    refuse.invalid(field, 'must be text that is not empty, such as "M0XYZ"');
  }
  if (value.length > limits.callsign_characters) {
    refuse.invalid(field, `is over the limit of ${limits.callsign_characters} characters`);
  }
  if (value === "__proto__") {
    refuse.invalid(field, "cannot be __proto__");
  }
};

const isRaw = (value) =>
  typeof value === "string" &&
  value.length <= limits.raw_characters &&
  value.length % 4 === 0 &&
  BASE64.test(value);
exports.isRaw = isRaw;

// A sentence's many receivers send the same text one after another.
let lastGoodRaw = "AA==";

exports.raw = function (value) {
  if (value === lastGoodRaw) {
    return;
  }
  if (typeof value === "string" && value.length > limits.raw_characters) {
    refuse.invalid("data._raw", `is over the limit of ${limits.raw_characters} characters`);
  }
  if (!isRaw(value)) {
    refuse.invalid("data._raw", 'must be the sentence in padded base64, such as "JCRUZXN0Cg=="');
  }
  lastGoodRaw = value;
};

// Returns the time in milliseconds.
exports.time = function (value, field) {
  const milliseconds = time.parse(value);
  if (isNaN(milliseconds)) {
    refuse.invalid(
      field,
      'must be Unix seconds or milliseconds, or RFC 3339, such as "2027-01-02T12:00:00Z"'
    );
  }
  return milliseconds;
};

// The three times of a receiver's entry or a listener document. Only the first is required.
exports.TIMES = ["time_created", "time_uploaded", "time_server"];

exports.times = function ({ time_created, time_uploaded, time_server }, prefix) {
  exports.time(time_created, `${prefix}time_created`);
  if (time_uploaded !== undefined && time_uploaded !== time_created) {
    exports.time(time_uploaded, `${prefix}time_uploaded`);
  }
  if (time_server !== undefined && time_server !== time_uploaded) {
    exports.time(time_server, `${prefix}time_server`);
  }
};

exports.receiverSize = (entry, field) =>
  storable.checkSize(entry, field, limits.receiver_bytes, limits.receiver_parts);

exports.listenerSize = function (doc) {
  storable.checkSize(doc.data, "data", limits.message_bytes, limits.listener_parts);
  if (doc.metadata) {
    exports.receiverSize(doc.metadata, "metadata");
  }
};

// The outline of a sentence's document that a caller hands to a handler.
exports.sentence = function (doc) {
  exports.object(doc.data, "data");
  exports.raw(doc.data._raw);
  exports.object(doc.receivers, "receivers");
  const entries = Object.values(doc.receivers);
  entries.forEach((entry) => exports.object(entry, "a receiver"));
  if (!entries.length) {
    refuse.invalid("receivers", "must hold at least one callsign");
  }
};

const REVISION = ["_rev", "_revisions"];

exports.unchanged = function (doc, old) {
  if (old && !json.equal(json.without(old, REVISION), json.without(doc, REVISION))) {
    refuse.forbidden(`a ${doc.type} document never changes; add a new one`);
  }
};

function coordinate(value, field, limit, required) {
  if (
    (required || !json.isAbsent(value)) &&
    !(typeof value === "number" && Math.abs(value) <= limit)
  ) {
    refuse.invalid(field, `must be a number from -${limit} to ${limit}`);
  }
}

exports.position = function (data, required) {
  coordinate(data.latitude, "data.latitude", 90, required);
  coordinate(data.longitude, "data.longitude", 180, required);
};

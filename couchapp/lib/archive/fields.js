// The shape of each field. Handlers check messages with these, and the validator documents.
const json = require("lib/json");
const refuse = require("lib/refuse");
const { limits } = require("lib/settings");
const time = require("views/lib/time");

const BASE64 = /^[A-Za-z0-9+/]+={0,2}$/;

exports.object = function (value, field) {
  if (!json.isObject(value)) {
    refuse.invalid(field, "must be an object");
  }
};

exports.only = function (object, keys, kind) {
  for (const key of Object.keys(object)) {
    if (!keys.includes(key)) {
      refuse.invalid(key.slice(0, 40), `is not a field of ${kind}`);
    }
  }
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

exports.raw = function (value) {
  if (typeof value === "string" && value.length > limits.raw_characters) {
    refuse.invalid("data._raw", `is over the limit of ${limits.raw_characters} characters`);
  }
  if (typeof value !== "string" || value.length % 4 || !BASE64.test(value)) {
    refuse.invalid("data._raw", 'must be the sentence in padded base64, such as "JCRUZXN0Cg=="');
  }
};

// Returns the time in milliseconds.
exports.time = function (value, field) {
  const milliseconds = time.parse(value);
  if (Number.isNaN(milliseconds)) {
    refuse.invalid(field, 'must be Unix seconds or RFC 3339, such as "2027-01-02T12:00:00Z"');
  }
  return milliseconds;
};

// The three times of a receiver's entry or a listener document. Only the first is required.
exports.TIMES = ["time_created", "time_uploaded", "time_server"];

exports.times = function (object, prefix) {
  for (const name of exports.TIMES) {
    if (name === "time_created" || object[name] !== undefined) {
      exports.time(object[name], prefix + name);
    }
  }
};

function coordinate(value, field, limit, required) {
  if ((required || !json.isAbsent(value)) && !(typeof value === "number" && Math.abs(value) <= limit)) {
    refuse.invalid(field, `must be a number from -${limit} to ${limit}`);
  }
}

exports.position = function (data, required) {
  coordinate(data.latitude, "data.latitude", 90, required);
  coordinate(data.longitude, "data.longitude", 180, required);
};

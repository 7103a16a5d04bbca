// Reading a message, or an upload in habitat's form, into one checked shape.
const fields = require("lib/archive/fields");
const json = require("lib/json");
const refuse = require("lib/refuse");
const { limits } = require("lib/settings");
const storable = require("lib/storable");

const TYPES = ["RECEIVED_TELEM", "TELEM", "LISTENER_TELEM", "LISTENER_INFO"];
const checkKeys = fields.only("a message", [
  "type",
  "callsign",
  "time_created",
  "time_uploaded",
  "data",
  "metadata",
]);
const DOCUMENT_TYPES = {
  listener_telemetry: "LISTENER_TELEM",
  listener_info: "LISTENER_INFO",
  listener_information: "LISTENER_INFO",
};

// RFC 3339 is kept as it was written; Unix seconds become RFC 3339. Undefined stands for now.
function readTime(value, field) {
  if (value === undefined || value === null || value === "") {
    return undefined;
  }
  const milliseconds = fields.time(value, field);
  return isNaN(value) ? value : new Date(Math.round(milliseconds)).toISOString();
}

function read(body, type) {
  const isListener = type === "LISTENER_TELEM" || type === "LISTENER_INFO";
  if (!isListener && type !== "RECEIVED_TELEM" && type !== "TELEM") {
    refuse.invalid("type", `must be one of ${TYPES.join(", ")}`);
  }
  fields.object(body.data, "data");
  const callsign = isListener && json.isAbsent(body.callsign) ? body.data.callsign : body.callsign;
  if (type !== "TELEM" || !json.isAbsent(callsign)) {
    fields.callsign(callsign, "callsign");
  }
  if (!isListener) {
    fields.raw(body.data._raw);
  }
  if (body.metadata !== undefined && body.metadata !== null) {
    fields.object(body.metadata, "metadata");
  }
  return {
    type,
    isListener,
    callsign,
    time_created: readTime(body.time_created, "time_created"),
    time_uploaded: readTime(body.time_uploaded, "time_uploaded"),
    data: body.data,
    metadata: body.metadata,
  };
}

// `checkText` is needed when the body's JSON has escapes.
function checkWhole(body, checkText) {
  fields.object(body, "a message");
  storable.check(body, "", 1, checkText);
}

// One of our own messages. A handler names the `type` that it takes; the body may then omit it.
exports.parse = function (body, checkText, type) {
  checkWhole(body, checkText);
  if (type && !json.isAbsent(body.type) && body.type !== type) {
    refuse.invalid("type", `must be ${type} for this handler`);
  }
  const message = read(body, type || body.type);
  checkKeys(body);
  return message;
};

// The body of habitat's add_listener.
exports.fromUpload = function (body, checkText) {
  checkWhole(body, checkText);
  fields.object(body.receivers, "receivers");
  const callsigns = Object.keys(body.receivers);
  if (callsigns.length !== 1) {
    refuse.invalid("receivers", "must hold exactly one callsign");
  }
  const entry = body.receivers[callsigns[0]];
  fields.object(entry, `receivers.${callsigns[0].slice(0, limits.callsign_characters)}`);
  const { time_created, time_uploaded } = entry;
  const upload = {
    callsign: callsigns[0],
    time_created,
    time_uploaded,
    data: body.data,
    metadata: entry,
  };
  return read(upload, "RECEIVED_TELEM");
};

// A listener document, as habitat's uploaders post it.
exports.fromDocument = function (body, checkText) {
  checkWhole(body, checkText);
  const type = typeof body.type === "string" && json.own(DOCUMENT_TYPES, body.type);
  if (!type) {
    refuse.invalid("type", "must be listener_telemetry or listener_information");
  }
  return read(body, type);
};

// Reading a message, or an upload in habitat's form, into one checked shape.
// It is `live`, sent just now by its listener, unless a batch says otherwise.
const fields = require("lib/archive/fields");
const json = require("lib/json");
const refuse = require("lib/refuse");
const { limits } = require("lib/settings");
const storable = require("lib/storable");
const spelling = require("views/lib/spelling");

// The type of document that each type of message is stored in.
const STORES = {
  RECEIVED_TELEM: "payload_telemetry",
  TELEM: "payload_telemetry",
  LISTENER_TELEM: "listener_telemetry",
  LISTENER_INFO: "listener_info",
};
const checkKeys = fields.only("a message", [
  "type",
  "callsign",
  "time_created",
  "time_uploaded",
  "data",
  "metadata",
]);
// RFC 3339 is kept as it was written; a Unix time becomes RFC 3339. Undefined stands for now.
function readTime(value, field) {
  if (value === undefined || value === null || value === "") {
    return undefined;
  }
  const milliseconds = fields.time(value, field);
  return isNaN(value) ? value : new Date(Math.round(milliseconds)).toISOString();
}

function read(body, type) {
  const stores = typeof type === "string" && json.own(STORES, type);
  if (!stores) {
    refuse.invalid("type", `must be one of ${Object.keys(STORES).join(", ")}`);
  }
  const isListener = stores === "listener_telemetry" || stores === "listener_info";
  fields.object(body.data, "data");
  const callsign = isListener && json.isAbsent(body.callsign) ? body.data.callsign : body.callsign;
  if (type !== "TELEM" || !json.isAbsent(callsign)) {
    fields.callsign(callsign, "callsign");
  }
  if (stores === "payload_telemetry") {
    fields.raw(body.data._raw);
  }
  if (body.metadata !== undefined && body.metadata !== null) {
    fields.object(body.metadata, "metadata");
  }
  return {
    type,
    stores,
    live: true,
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
  const stores = spelling.typeOf(body);
  const type = ["LISTENER_TELEM", "LISTENER_INFO"].find((each) => STORES[each] === stores);
  if (!type) {
    refuse.invalid("type", "must be listener_telemetry or listener_info");
  }
  return read(body, type);
};

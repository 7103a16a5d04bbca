// Parsing by the names that `payload set` gives. Numbers become numbers, and the rest stays text.
const lines = require("lib/parser/line");
const sensors = require("lib/parser/sensors");
const refuse = require("lib/refuse");
const base64 = require("views/lib/base64");
const reading = require("views/lib/reading");
const ukhas = require("views/lib/ukhas");

exports.PROTOCOL = "named";

// Rounded, since 3712 * 0.001 is not quite 3.712 in binary.
function scale(value, { factor, offset }) {
  const product = Number((value * factor).toPrecision(14));
  return sensors.storable(offset ? Number((product + offset).toFixed(10)) : product);
}

// An empty field gives no value. Some payloads put a comma after their last one.
function nameAll(cells, fields, after, data) {
  if (cells.length === fields.length + 1 && !cells[fields.length]) {
    cells.pop();
  }
  lines.checkCount(cells.length, fields.length, after);
  for (let i = 0; i < fields.length; i++) {
    const field = fields[i];
    if (field.name && cells[i]) {
      const value = ukhas.value(cells[i]);
      data[field.name] = field.factor && typeof value === "number" ? scale(value, field) : value;
    }
  }
  return data;
}

// Writes those of the decoder's facts that hold. The others must not be guessed from their places.
function place(data, facts) {
  const numberOrNull = (value) => (typeof value === "number" ? value : null);
  ["sentence_id", "time", "latitude", "longitude", "altitude"].forEach((key) => delete data[key]);
  if (typeof facts.count === "number") {
    data.sentence_id = facts.count;
  }
  if (facts.timeOfDay >= 0) {
    data.time = new Date(facts.timeOfDay).toISOString().slice(11, -1).replace(".000", "");
  }
  const { latitude, longitude, altitude } = facts;
  return numberOrNull(latitude) !== null &&
    numberOrNull(longitude) !== null &&
    reading.hasFix(facts)
    ? Object.assign(data, { latitude, longitude, altitude: numberOrNull(altitude) })
    : Object.assign(data, { _fix_invalid: true });
}

// The decoder has read the start of the sentence, and will do so again for the views, unless the
// checksum is one that it does not know.
function afterAltitude(body, { callsign, checksum, fields }) {
  const facts = ukhas.decodeBody(body);
  const cells = facts.rest ? base64.toText(facts.rest).split(",") : [""];
  const data = nameAll(cells, fields, "the altitude", { _protocol: "UKHAS" });
  return checksum ? place(Object.assign(data, { payload: callsign }), facts) : data;
}

function whole(body, { callsign, fields }) {
  const cells = base64.toText(body).split(",").slice(1);
  const data = { _protocol: "UKHAS", payload: callsign };
  nameAll(cells, fields, "the payload's name", data);
  const at = (name) => fields.findIndex((field) => field.name === name);
  const text = (name) => (cells[at(name)] || "").trim();
  const { sentence_id, latitude, longitude, altitude } = data;
  const facts = { count: sentence_id, timeOfDay: ukhas.clock(text("time")), altitude };
  const asWritten =
    typeof latitude === "number" && typeof longitude === "number" && !fields[at("latitude")].factor;
  const position = asWritten
    ? ukhas.position(text("latitude"), text("longitude"))
    : { latitude, longitude };
  return place(data, Object.assign(facts, position));
}

// Makes a function from a sentence's bytes and text to its data.
exports.compile = (sentence) =>
  function (bytes, text) {
    const body = sentence.checksum
      ? lines.checked(lines.read(bytes, text), sentence.checksum)
      : ukhas.checkedBody(bytes, text) ||
        refuse.invalid("the checksum", "is missing, or holds as neither crc16-ccitt nor xor");
    if (!body.startsWith(`${sentence.callsign},`)) {
      refuse.invalid("the payload's name", "must be followed by a comma");
    }
    return (sentence.whole ? whole : afterAltitude)(body, sentence);
  };

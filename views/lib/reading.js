// What a payload_telemetry document says: from its parsed data, or else from the sentence itself.
const base64 = require("views/lib/base64");
const time = require("views/lib/time");
const ukhas = require("views/lib/ukhas");

const isNumber = (value) => typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER;

// Parsers write "12:00:00", or {hour, minute, second} as habitat's older ones did.
function parsedTimeOfDay(value) {
  if (value && typeof value === "object") {
    return time.ofDay(Number(value.hour), Number(value.minute), Number(value.second || 0));
  }
  return typeof value === "string" ? ukhas.clock(value) : NaN;
}

// payload, count, timeOfDay, latitude, longitude and altitude
const ALL_FACTS = 6;

function parsedFacts(data) {
  const facts = {};
  const timeOfDay = parsedTimeOfDay(data.time);
  if (typeof data.payload === "string" && data.payload) {
    facts.payload = data.payload;
  }
  if (!Number.isNaN(timeOfDay)) {
    facts.timeOfDay = timeOfDay;
  }
  if (isNumber(data.latitude) && isNumber(data.longitude)) {
    facts.latitude = data.latitude;
    facts.longitude = data.longitude;
  }
  if (isNumber(data.altitude)) {
    facts.altitude = data.altitude;
  }
  if (isNumber(data.sentence_id)) {
    facts.count = data.sentence_id;
  }
  return facts;
}

// A GPS with no fix reports 0, 0.
function hasFix({ latitude, longitude }) {
  return (
    Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180 && (latitude !== 0 || longitude !== 0)
  );
}

// {payload, time, count, latitude, longitude, altitude}, or null if the document gives no point.
exports.point = function (doc) {
  if (doc.type !== "payload_telemetry" || doc.data._fix_invalid) {
    return null;
  }
  let facts = Object.keys(doc.data).length > 1 ? parsedFacts(doc.data) : null;
  if (!facts || Object.keys(facts).length < ALL_FACTS) {
    facts = Object.assign(ukhas.decode(base64.decode(doc.data._raw)), facts);
  }
  if (!facts.payload || !hasFix(facts)) {
    return null;
  }
  const heard = time.estimate(Object.values(doc.receivers));
  return {
    payload: facts.payload,
    time: facts.timeOfDay >= 0 ? time.nearest(facts.timeOfDay, heard) : heard,
    count: facts.count || 0,
    latitude: facts.latitude,
    longitude: facts.longitude,
    altitude: isNumber(facts.altitude) ? facts.altitude : null,
  };
};

// What a payload_telemetry document says: from its parsed data, or else from the sentence itself,
// or else from what a receiver decoded.
const base64 = require("views/lib/base64");
const record = require("views/lib/record");
const time = require("views/lib/time");
const ukhas = require("views/lib/ukhas");

const { isNumber } = record;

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
  if (isNumber(data.altitude) || data.altitude === null) {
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

// What `_raw` alone says.
const decode = (raw) =>
  record.isRecord(raw) ? record.decode(raw) : ukhas.decode(base64.decode(raw));

// The receivers' values of one key, the first stored first, so that no later one overwrites it.
function brought(receivers, key) {
  const callsigns = [];
  for (const callsign in receivers) {
    if (receivers[callsign][key]) {
      callsigns.push(callsign);
    }
  }
  if (callsigns.length > 1) {
    const stored = (callsign) => time.parse(receivers[callsign].time_server) || 0;
    callsigns.sort((a, b) => stored(a) - stored(b) || (a < b ? -1 : 1));
  }
  return callsigns.map((callsign) => receivers[callsign][key]);
}

function factsOf(doc) {
  const parsed = Object.keys(doc.data).length > 1 ? parsedFacts(doc.data) : null;
  if (parsed && Object.keys(parsed).length === ALL_FACTS) {
    return parsed;
  }
  const facts = decode(doc.data._raw);
  if (facts.latitude === undefined) {
    Object.assign(facts, record.facts(brought(doc.receivers, "decoded")[0]));
  }
  return Object.assign(facts, parsed);
}

// A GPS with no fix may report any time, which is believed only this close to the receivers'.
const TRUSTED_WITHOUT_FIX = 3 * time.HOUR;

// {key: [payload, time, count], place: [latitude, longitude, altitude] or null, rest}.
// The payload is "" if it cannot be read.
function read(doc) {
  const facts = factsOf(doc);
  const placed = Boolean(facts.payload) && !doc.data._fix_invalid && hasFix(facts);
  const heard = time.estimate(Object.values(doc.receivers));
  const sent = facts.timeOfDay >= 0 ? time.nearest(facts.timeOfDay, heard) : heard;
  const when = placed || Math.abs(sent - heard) < TRUSTED_WITHOUT_FIX ? sent : heard;
  const altitude = isNumber(facts.altitude) ? facts.altitude : null;
  return {
    key: [facts.payload || "", when, facts.count || 0],
    place: placed ? [facts.latitude, facts.longitude, altitude] : null,
    rest: facts.rest,
  };
}

// The map of the track views: a row for a sentence that holds a position.
function emitPoint(emit, doc, withReceivers) {
  const { key, place } = doc.type === "payload_telemetry" ? read(doc) : {};
  if (place) {
    emit(key, place.concat([withReceivers ? Object.keys(doc.receivers) : []]));
  }
}

Object.assign(exports, { decode, parsedFacts, hasFix, brought, read, emitPoint });

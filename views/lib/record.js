// Transmissions that their receivers decoded. One that was no sentence has as its `_raw` the word
// RECORD and the JSON list [payload, time, latitude, longitude, altitude].
const base64 = require("views/lib/base64");
const time = require("views/lib/time");

// RECORD, in base64.
const WORD = "UkVDT1JE";
const NAME = /^(?:[^\ud800-\udfff]|[\ud800-\udbff][\udc00-\udfff]){1,100}$/;

const isRecord = (raw) => raw.startsWith(WORD);
const isNumber = (value) => typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER;

// What such a list says, in the form of `ukhas.decode`.
function facts(list) {
  if (!Array.isArray(list) || typeof list[0] !== "string" || !NAME.test(list[0])) {
    return {};
  }
  const placed = isNumber(list[2]) && isNumber(list[3]);
  return {
    payload: list[0],
    timeOfDay: time.parse(list[1]) % time.DAY,
    latitude: placed ? list[2] : undefined,
    longitude: placed ? list[3] : undefined,
    altitude: list[4],
  };
}

function decode(raw) {
  const bytes = base64.decode(raw.slice(WORD.length));
  try {
    return facts(JSON.parse(base64.toText(String.fromCharCode.apply(null, bytes))));
  } catch (error) {
    if (error.name !== "SyntaxError" && error.name !== "InternalError") {
      throw error;
    }
    return {};
  }
}

Object.assign(exports, { isRecord, isNumber, facts, decode });

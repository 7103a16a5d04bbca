// habitat's text sensors. Each turns a field's text into its value, or refuses it.
const refuse = require("lib/refuse");
const time = require("views/lib/time");

const FLOAT = /^ *[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)? *$/;
const DECIMAL = /^ *[-+]?\d+ *$/;
const INTEGER = /^ *([-+]?)([0-9a-z]+) *$/;
const PREFIXES = { 2: /^0b/, 8: /^0o/, 16: /^0x/ };
const CLOCK = /^(\d\d)(:?)(\d\d)(?:\2(\d\d))?$/;
const MINUTES = /^ *([-+]?)(\d*?)(\d\d?(?:\.(\d*))?) *$/;

function fail(field, text, wanted) {
  refuse.invalid(field.name, `must be ${wanted}, but is ${JSON.stringify(text.slice(0, 40))}`);
}

// The number that a text spells, or NaN.
const toFloat = (text) => (FLOAT.test(text) && isFinite(text) ? Number(text) : NaN);

// The archive keeps numbers that are too large to be exact as text.
const storable = (value, text) =>
  Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : (text || String(value)).trim();

function toInteger(text, base) {
  if (base === 10) {
    return DECIMAL.test(text) ? Number(text) : NaN;
  }
  const parts = INTEGER.exec(text.toLowerCase());
  const digits = parts ? parts[2].replace(PREFIXES[base] || /^/, "") : "";
  return digits && digits.split("").every((digit) => parseInt(digit, 36) < base)
    ? parseInt(parts[1] + digits, base)
    : NaN;
}

function integer(text, field) {
  if (!text && field.optional) {
    return null;
  }
  const value = toInteger(text, field.base || 10);
  return isNaN(value) ? fail(field, text, "a whole number") : storable(value, text);
}

function float(text, field) {
  if (!text && field.optional) {
    return null;
  }
  const value = toFloat(text);
  return isNaN(value) ? fail(field, text, "a number") : storable(value, text);
}

function constant(text, field) {
  const expected = field.expect === undefined ? "" : field.expect;
  return text === expected ? null : fail(field, text, JSON.stringify(expected));
}

function clock(text, field) {
  const parts = CLOCK.exec(text);
  if (!parts || isNaN(time.ofDay(+parts[1], +parts[3], +(parts[4] || 0)))) {
    fail(field, text, "a time such as 09:05:03");
  }
  return text.length === 8 ? text : `${parts[1]}:${parts[3]}:${parts[4] || "00"}`;
}

// Unlike the decoder's guess, this lets 60 minutes pass, and rounds by the length of the text.
function fromMinutes(text) {
  const parts = MINUTES.exec(text);
  if (!parts || parts[3] > 60) {
    return NaN;
  }
  const decimals = Math.min((parts[4] || "").length + 3, 20);
  return Number(parts[1] + (Number(parts[2]) + parts[3] / 60).toFixed(decimals));
}

function coordinate(text, field) {
  const value = field.format.endsWith("m") ? fromMinutes(text) : toFloat(text);
  const limit = field.name === "latitude" ? 90 : 180;
  return Math.abs(value) <= limit
    ? value
    : fail(field, text, `written as ${field.format}, within ${limit} degrees`);
}

const binary = (text, field) => refuse.invalid(field.name, "is binary, and only text is parsed");

exports.BY_NAME = new Map([
  ["base.ascii_int", integer],
  ["base.ascii_float", float],
  ["base.string", (text) => text],
  ["base.constant", constant],
  ["stdtelem.time", clock],
  ["stdtelem.coordinate", coordinate],
  ["base.binary_b64", binary],
  ["stdtelem.binary_timestamp", binary],
  ["stdtelem.binary_bcd_time", binary],
]);

Object.assign(exports, { toFloat, storable });

// habitat's normal filters. One that cannot do its work changes nothing, and parsing goes on.
const json = require("lib/json");
const checksums = require("lib/parser/checksums");
const sensors = require("lib/parser/sensors");

const option = (filter, name, usual) => (filter[name] === undefined ? usual : filter[name]);

// A line with another body. Its checksum is renewed only if the old one held.
function rewrite(line, body, filter) {
  const kind = option(filter, "checksum", "crc16-ccitt");
  if (!checksums.NAMES.includes(kind) || !checksums.holds(kind, line)) {
    return line;
  }
  const next = { body, bytes: Array.from(body, (letter) => letter.charCodeAt(0)), start: 0 };
  next.checksum = kind === "none" ? line.checksum : checksums.of(kind, next);
  return next;
}

const semicolonsToCommas = (line, filter) => rewrite(line, line.body.replace(/;/g, ","), filter);

// As in habitat, this also trims the last field, and gives up if that holds a second *.
function zeroPadTimes(line, filter) {
  const texts = line.body.split(",");
  const last = texts.pop().trim();
  texts.push(last);
  const place = option(filter, "field", 2);
  const stars = last.split("*").length - (line.checksum ? 0 : 1);
  if (!Number.isInteger(place) || !/^ *\d+(:\d+)+ *$/.test(texts[place]) || stars > 1) {
    return line;
  }
  const pad = (part) => String(Number(part)).padStart(2, "0");
  texts[place] = texts[place].split(":").map(pad).join(":");
  return rewrite(line, texts.join(), filter);
}

function toNumber(value) {
  if (typeof value === "string") {
    return sensors.toFloat(value);
  }
  return typeof value === "number" ? value : NaN;
}

function write(data, filter, value) {
  const name = option(filter, "destination", filter.source);
  if (typeof name === "string" && name !== "payload" && name[0] !== "_") {
    data[name] = value;
  }
}

function numericScale(data, filter) {
  const value =
    toNumber(json.own(data, filter.source)) * toNumber(filter.factor) +
    toNumber(option(filter, "offset", 0));
  const figures = filter.round === undefined ? 17 : Math.trunc(toNumber(filter.round));
  if (isFinite(value) && figures >= 1) {
    const rounded = figures < 17 ? Number(value.toPrecision(figures)) : value;
    write(data, filter, sensors.storable(rounded));
  }
}

function simpleMap(data, filter) {
  const key = json.own(data, filter.source);
  if (!json.isAbsent(key) && json.isObject(filter.map) && json.own(filter.map, key) !== undefined) {
    write(data, filter, filter.map[key]);
  }
}

function markInvalid(data, invalid) {
  if (invalid) {
    data._fix_invalid = true;
  }
}

function invalidGpsLock(data, filter) {
  const lock = json.own(data, option(filter, "source", "gps_lock"));
  markInvalid(data, lock !== undefined && Array.isArray(filter.ok) && !filter.ok.includes(lock));
}

// The number has lost the zeros at the end of its text, so the text is padded and read again.
function zeroPadCoordinates(data, filter, origin) {
  const names = option(filter, "fields", ["latitude", "longitude"]);
  const width = option(filter, "width", 5);
  const isNumber = (name) => typeof json.own(data, name) === "number";
  if (!Array.isArray(names) || !names.every(isNumber) || !(width >= 0 && width <= 100)) {
    return;
  }
  for (const name of names) {
    const { text, read } = origin(name);
    data[name] = read(text.replace(/\.(\d+)/, (_, digits) => `.${digits.padStart(width, "0")}`));
  }
}

// An intermediate filter returns the line to parse. A post filter alters the parsed data.
const STAGES = {
  intermediate: new Map([
    ["common.semicolons_to_commas", semicolonsToCommas],
    ["common.zero_pad_times", zeroPadTimes],
  ]),
  post: new Map([
    ["common.numeric_scale", numericScale],
    ["common.simple_map", simpleMap],
    ["common.invalid_always", (data) => markInvalid(data, true)],
    [
      "common.invalid_location_zero",
      (data) => markInvalid(data, data.latitude === 0 && data.longitude === 0),
    ],
    ["common.invalid_gps_lock", invalidGpsLock],
    ["common.zero_pad_coordinates", zeroPadCoordinates],
  ]),
};

// The filters of one stage of a sentence's description, as {run, filter}. A hotfix is code, and
// is left out, as is a filter with an unknown name.
exports.at = (stage, sentence) =>
  ((sentence.filters || {})[stage] || [])
    .map((filter) => ({
      run: filter.type === "normal" && STAGES[stage].get(filter.filter),
      filter,
    }))
    .filter(({ run }) => run);

// Decoding $$PAYLOAD,[count,]time,latitude,longitude,altitude,...*CHECKSUM with no parser.
// Whatever is in doubt is left out: a wrong position is worse than none.
const time = require("views/lib/time");

const CHECKSUM = /^[0-9A-Fa-f]{1,4}$/;
const TIME = "\\d\\d?:\\d\\d?(?::\\d\\d?(?:\\.\\d+)?)?|\\d{6}(?:\\.\\d+)?";
const NUMBER = "[-+]?\\d+(?:\\.\\d*)?";
const PADDED = /^[-+]?\d{4}(?:\.|$)/;
const CLOCK = new RegExp(`^(?:${TIME})$`);
// The payload's name, and then perhaps: count, time, latitude, longitude, altitude.
const FIELDS = new RegExp(
  "^([!-+\\--~][ -+\\--~]*),(?:" +
    `(?: *(\\d{1,15}),)? *(${TIME}), *(${NUMBER}), *(${NUMBER}), *(${NUMBER}) *(?:,|$)` +
    ")?"
);

const CRC_TABLE = Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 8;
  for (let bit = 0; bit < 8; bit++) {
    crc = ((crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  return crc;
});

function crc16(bytes, start, end) {
  const table = CRC_TABLE;
  let crc = 0xffff;
  for (let i = start; i < end; i++) {
    crc = ((crc << 8) & 0xffff) ^ table[(crc >> 8) ^ bytes[i]];
  }
  return crc;
}

function xor(bytes, start, end) {
  let sum = 0;
  for (let i = start; i < end; i++) {
    sum ^= bytes[i];
  }
  return sum;
}

// `text` has a character for each byte. The body runs from `start`, after the last $$, to `end`,
// at the last *, and `checksum` is what follows. `start` is below 2 if there is no $$, and `end`
// is -1 if there is no *.
function frame(text) {
  const end = text.lastIndexOf("*");
  const start = text.lastIndexOf("$$", end < 0 ? text.length : end) + 2;
  return { start, end, checksum: end < 0 ? "" : text.slice(end + 1).trim() };
}

// CRC16-CCITT has four hex digits and XOR two, but some payloads print no leading zeros.
function holds(bytes, { start, end, checksum }) {
  if (start < 2 || end < start || !CHECKSUM.test(checksum)) {
    return false;
  }
  const sum = parseInt(checksum, 16);
  return (
    (checksum.length <= 2 && xor(bytes, start, end) === sum) || crc16(bytes, start, end) === sum
  );
}

function timeOfDay(text) {
  const parts = text.includes(":")
    ? text.split(":")
    : [text.slice(0, 2), text.slice(2, 4), text.slice(4)];
  return time.ofDay(+parts[0], +parts[1], +(parts[2] || 0));
}

// Milliseconds since midnight from HH:MM:SS, HH:MM or HHMMSS, or NaN.
const clock = (text) => (CLOCK.test(text) ? timeOfDay(text) : NaN);

function fromMinutes(text) {
  const value = Math.abs(text);
  const minutes = value % 100;
  return minutes < 60
    ? Math.sign(text) * Number(((value - minutes) / 100 + minutes / 60).toFixed(8))
    : NaN;
}

// With no fix, a payload leaves the places of its time and position empty, or fills them with signs.
function withoutPosition(payload, body) {
  const cells = body.split(",").slice(1);
  const startsWithTime = clock(cells[0].trim()) >= 0 && !/:|^ *\d{6}/.test(cells[1] || "");
  const count = !startsWithTime && /^ *\d{1,15}$/.test(cells[0]) ? Number(cells.shift()) : 0;
  const rest = cells.slice(4).join();
  return { payload, count, timeOfDay: clock((cells[0] || "").trim()), rest };
}

// The body, or "" if its checksum does not hold.
function checkedBody(bytes, text) {
  const framed = frame(text);
  return holds(bytes, framed) ? text.slice(framed.start, framed.end) : "";
}

// Degrees and minutes are padded to four digits, or else too large to be degrees.
function position(latitude, longitude) {
  const inMinutes = PADDED.test(latitude) || Math.abs(latitude) > 90 || Math.abs(longitude) > 360;
  const degrees = inMinutes ? fromMinutes : Number;
  return { latitude: degrees(latitude), longitude: degrees(longitude) };
}

// What a body says: {payload, count, timeOfDay, latitude, longitude, altitude}, or fewer, and the
// `rest` of its fields as text.
function decodeBody(body) {
  const parts = FIELDS.exec(body);
  if (!parts) {
    return {};
  }
  const latitude = parts[4];
  const longitude = parts[5];
  // Two whole numbers are more likely sensor readings than a position.
  if (!latitude || !(latitude + longitude).includes(".")) {
    return withoutPosition(parts[1], body);
  }
  const facts = position(latitude, longitude);
  facts.payload = parts[1];
  facts.count = Number(parts[2] || 0);
  facts.timeOfDay = timeOfDay(parts[3]);
  facts.altitude = Number(parts[6]);
  facts.rest = body.slice(parts[0].length);
  return facts;
}

const decode = (bytes) => decodeBody(checkedBody(bytes, String.fromCharCode.apply(null, bytes)));

// An exponent needs a point or a sign, since 2242E214 is more likely hex.
const DECIMAL = /^ *[-+]?(?:\d{1,15}(?:[eE][-+]\d+)?|(?:\d{1,15}\.\d*|\.\d+)(?:[eE][-+]?\d+)?) *$/;

// A field as a number, if it is one that can be stored.
function value(text) {
  const number = DECIMAL.test(text) ? Number(text) : NaN;
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : text;
}

Object.assign(exports, { decode, checkedBody, decodeBody, position, value, crc16, xor, clock });

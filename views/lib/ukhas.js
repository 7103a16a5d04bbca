// Decoding $$PAYLOAD,[count,]time,latitude,longitude,altitude,...*CHECKSUM with no parser.
// Whatever is in doubt is left out: a wrong position is worse than none.
const time = require("views/lib/time");

const CHECKSUM = /^[0-9A-Fa-f]{1,4}$/;
const TIME = "\\d\\d?:\\d\\d?(?::\\d\\d?(?:\\.\\d+)?)?|\\d{6}(?:\\.\\d+)?";
const NUMBER = "[-+]?\\d+(?:\\.\\d*)?";
const CLOCK = new RegExp(`^(?:${TIME})$`);
// The payload's name, and then perhaps: count, time, latitude, its whole part, longitude, altitude.
const FIELDS = new RegExp(
  "^([!-+\\--~][ -+\\--~]*),(?:" +
    `(?: *(\\d{1,15}),)? *(${TIME}), *([-+]?(\\d+)(?:\\.\\d*)?), *(${NUMBER}), *(${NUMBER}) *(?:,|$)` +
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

// The bytes as `text`, a character each. The body runs from `start`, after the last $$, to `end`,
// at the last *, and `checksum` is what follows. `start` is below 2 if there is no $$, and `end`
// is -1 if there is no *.
function frame(bytes) {
  const text = String.fromCharCode.apply(null, bytes);
  const end = text.lastIndexOf("*");
  const start = text.lastIndexOf("$$", end < 0 ? text.length : end) + 2;
  return { text, start, end, checksum: end < 0 ? "" : text.slice(end + 1).trim() };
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

// What a sentence's bytes say: {payload, count, timeOfDay, latitude, longitude, altitude}, or
// fewer, and the `rest` of its fields as text.
function decode(bytes) {
  const framed = frame(bytes);
  const body = holds(bytes, framed) ? framed.text.slice(framed.start, framed.end) : "";
  const parts = FIELDS.exec(body);
  if (!parts) {
    return {};
  }
  const latitude = parts[4];
  const longitude = parts[6];
  // Two whole numbers are more likely sensor readings than a position.
  if (!latitude || !(latitude + longitude).includes(".")) {
    return withoutPosition(parts[1], body);
  }
  // Degrees and minutes are padded to four digits, or else too large to be degrees.
  const inMinutes = parts[5].length === 4 || Math.abs(latitude) > 90 || Math.abs(longitude) > 360;
  const degrees = inMinutes ? fromMinutes : Number;
  return {
    payload: parts[1],
    count: Number(parts[2] || 0),
    timeOfDay: timeOfDay(parts[3]),
    latitude: degrees(latitude),
    longitude: degrees(longitude),
    altitude: Number(parts[7]),
    rest: body.slice(parts[0].length),
  };
}

const DECIMAL = /^ *[-+]?(?:\d{1,15}(?:\.\d*)?|\.\d+) *$/;

// A field as a number, if it is one. There is no exponent, since 2242E214 is more likely hex.
const value = (text) => (DECIMAL.test(text) ? Number(text) : text);

Object.assign(exports, { decode, value, frame, crc16, xor, clock, fromMinutes });

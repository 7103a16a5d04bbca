// Decoding $$PAYLOAD,[count,]time,latitude,longitude,altitude,...*CHECKSUM with no parser.
// Whatever is in doubt is left out: a wrong position is worse than none.
const time = require("views/lib/time");

const CHECKSUM = /^[0-9A-Fa-f]{2}(?:[0-9A-Fa-f]{2})?$/;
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

// The text between the last $$ and the *, if its checksum holds: CRC16-CCITT for four hex digits,
// XOR for two.
function checkedText(bytes) {
  const text = String.fromCharCode.apply(null, bytes);
  const end = text.lastIndexOf("*");
  const start = text.lastIndexOf("$$", end) + 2;
  const hex = text.slice(end + 1).trim();
  if (start < 2 || end < start || !CHECKSUM.test(hex)) {
    return "";
  }
  return (hex.length === 4 ? crc16 : xor)(bytes, start, end) === parseInt(hex, 16)
    ? text.slice(start, end)
    : "";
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

// What a sentence's bytes say: {payload, count, timeOfDay, latitude, longitude, altitude}, or fewer.
function decode(bytes) {
  const parts = FIELDS.exec(checkedText(bytes));
  if (!parts) {
    return {};
  }
  const latitude = parts[4];
  const longitude = parts[6];
  // Two whole numbers are more likely sensor readings than a position.
  if (!latitude || !(latitude + longitude).includes(".")) {
    return { payload: parts[1] };
  }
  const degrees = parts[5].length === 4 ? fromMinutes : Number;
  return {
    payload: parts[1],
    count: Number(parts[2] || 0),
    timeOfDay: timeOfDay(parts[3]),
    latitude: degrees(latitude),
    longitude: degrees(longitude),
    altitude: Number(parts[7]),
  };
}

Object.assign(exports, { decode, clock });

// Decoding $$PAYLOAD,[count,]time,latitude,longitude,altitude,...*CHECKSUM with no parser.
// Whatever is in doubt is left out: a wrong position is worse than none.
const time = require("views/lib/time");

const SENTENCE = /\$\$([^$*]+)\*([0-9A-Fa-f]{4}|[0-9A-Fa-f]{2})\s*$/;
const NAME = /^[!-~][ -~]*$/;
const COUNT = /^\s*\d{1,15}$/;
const CLOCK = /^\s*(?:(\d\d?):(\d\d?)(?::(\d\d?(?:\.\d+)?))?|(\d\d)(\d\d)(\d\d(?:\.\d+)?))$/;
const NUMBER = /^\s*([-+]?)(\d+)(\.\d*)?\s*$/;

const CRC_TABLE = Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 8;
  for (let bit = 0; bit < 8; bit++) {
    crc = ((crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  return crc;
});

// CRC16-CCITT for four hex digits, XOR for two.
function checksumHolds(text, hex) {
  let sum = hex.length === 4 ? 0xffff : 0;
  for (let i = 0; i < text.length; i++) {
    const byte = text.charCodeAt(i);
    sum = hex.length === 4 ? ((sum << 8) & 0xffff) ^ CRC_TABLE[(sum >> 8) ^ byte] : sum ^ byte;
  }
  return sum === parseInt(hex, 16);
}

// Milliseconds since midnight from HH:MM:SS, HH:MM or HHMMSS, or NaN.
function clock(text) {
  const parts = CLOCK.exec(text);
  return parts ? time.ofDay(+(parts[1] || parts[4]), +(parts[2] || parts[5]), +(parts[3] || parts[6] || 0)) : NaN;
}

function fromMinutes([, sign, whole, fraction]) {
  const minutes = Number(whole.slice(-2) + (fraction || ""));
  const degrees = Number(whole.slice(0, -2)) + minutes / 60;
  return minutes < 60 ? (sign === "-" ? -1 : 1) * Number(degrees.toFixed(8)) : NaN;
}

function position(fields) {
  const [latitude, longitude, altitude] = [0, 1, 2].map((i) => NUMBER.exec(fields[i]));
  if (!latitude || !longitude || !altitude || !(latitude[3] || longitude[3])) {
    return {};
  }
  const degrees = latitude[2].length === 4 ? fromMinutes : (parts) => Number(parts[0]);
  return { latitude: degrees(latitude), longitude: degrees(longitude), altitude: Number(altitude[0]) };
}

// What the sentence says: {payload, count, timeOfDay, latitude, longitude, altitude}, or fewer.
function decode(text) {
  const match = SENTENCE.exec(text);
  if (!match || !checksumHolds(match[1], match[2])) {
    return {};
  }
  const fields = match[1].split(",");
  if (fields.length < 2 || !NAME.test(fields[0])) {
    return {};
  }
  const counted = COUNT.test(fields[1]) && CLOCK.test(fields[2]);
  const at = counted ? 2 : 1;
  if (!CLOCK.test(fields[at])) {
    return { payload: fields[0] };
  }
  const heading = { payload: fields[0], count: counted ? Number(fields[1]) : 0, timeOfDay: clock(fields[at]) };
  return Object.assign(heading, position(fields.slice(at + 1, at + 4)));
}

Object.assign(exports, { decode, clock });

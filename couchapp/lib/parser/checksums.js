// The checksums that a configuration can name. Each gives upper-case hex for a sentence's body.
const ukhas = require("views/lib/ukhas");

// habitat writes the plain sum first, which is the reverse of the usual order.
const fletcher = (modulus) =>
  function (bytes, start, end) {
    let sum = 0;
    let sumOfSums = 0;
    for (let i = start; i < end; i++) {
      sum = (sum + bytes[i]) % modulus;
      sumOfSums = (sumOfSums + sum) % modulus;
    }
    return sum * 256 + sumOfSums;
  };

const KINDS = new Map([
  ["xor", ukhas.xor],
  ["crc16-ccitt", ukhas.crc16],
  ["fletcher-16", fletcher(255)],
  ["fletcher-16-256", fletcher(256)],
]);

exports.NAMES = Array.from(KINDS.keys()).concat("none");

// `line.bytes` holds the body from `line.start` on.
exports.of = (kind, line) =>
  KINDS.get(kind)(line.bytes, line.start, line.start + line.body.length)
    .toString(16)
    .toUpperCase()
    .padStart(kind === "xor" ? 2 : 4, "0");

exports.holds = (kind, line) => kind === "none" || exports.of(kind, line) === line.checksum;

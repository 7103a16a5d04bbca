// SHA-256 (FIPS 180-4), since CouchDB's JavaScript has no crypto.

function primes(count) {
  const found = [];
  for (let n = 2; found.length < count; n++) {
    if (found.every((prime) => n % prime)) {
      found.push(n);
    }
  }
  return found;
}

// The standard defines its constants as the first 32 fractional bits of roots of primes.
const fraction = (root) => ((root % 1) * 0x100000000) | 0;
const INITIAL = primes(8).map((prime) => fraction(Math.sqrt(prime)));
const ROUND = primes(64).map((prime) => fraction(Math.cbrt(prime)));

const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

// The bytes, a 1 bit, zeros and the length in bits, as 32-bit words.
function pad(bytes) {
  const text = `${bytes}\x80\0\0\0`;
  const words = [];
  let count = 0;
  for (let i = 0; i <= bytes.length; i += 4) {
    words[count++] =
      (text.charCodeAt(i) << 24) |
      (text.charCodeAt(i + 1) << 16) |
      (text.charCodeAt(i + 2) << 8) |
      text.charCodeAt(i + 3);
  }
  do {
    words[count++] = 0;
  } while (count % 16 !== 15);
  words[count] = bytes.length * 8;
  return words;
}

// Every new sentence is hashed, so rotations are written out and no variable is declared in a loop.
function compress(hash, w) {
  const k = ROUND;
  let a = hash[0],
    b = hash[1],
    c = hash[2],
    d = hash[3];
  let e = hash[4],
    f = hash[5],
    g = hash[6],
    h = hash[7];
  let x, y, i;
  for (i = 16; i < 64; i++) {
    x = w[i - 15];
    y = w[i - 2];
    x = (x >>> 7) ^ (x << 25) ^ (x >>> 18) ^ (x << 14) ^ (x >>> 3);
    y = (y >>> 17) ^ (y << 15) ^ (y >>> 19) ^ (y << 13) ^ (y >>> 10);
    w[i] = (w[i - 16] + x + w[i - 7] + y) | 0;
  }
  for (i = 0; i < 64; i++) {
    x =
      h +
      ((e >>> 6) ^ (e << 26) ^ (e >>> 11) ^ (e << 21) ^ (e >>> 25) ^ (e << 7)) +
      (g ^ (e & (f ^ g))) +
      k[i] +
      w[i];
    y =
      ((a >>> 2) ^ (a << 30) ^ (a >>> 13) ^ (a << 19) ^ (a >>> 22) ^ (a << 10)) +
      ((a & b) | (c & (a | b)));
    h = g;
    g = f;
    f = e;
    e = (d + x) | 0;
    d = c;
    c = b;
    b = a;
    a = (x + y) | 0;
  }
  const sums = [a, b, c, d, e, f, g, h];
  for (i = 0; i < 8; i++) {
    sums[i] = (sums[i] + hash[i]) | 0;
  }
  return sums;
}

// The hash, in hex, of the text's UTF-8.
exports.hex = function (text) {
  const words = pad(unescape(encodeURIComponent(text)));
  let hash = INITIAL;
  for (let offset = 0; offset < words.length; offset += 16) {
    hash = compress(hash, words.slice(offset, offset + 16));
  }
  let hex = "";
  for (let i = 0; i < 8; i++) {
    hex +=
      HEX[hash[i] >>> 24] +
      HEX[(hash[i] >> 16) & 255] +
      HEX[(hash[i] >> 8) & 255] +
      HEX[hash[i] & 255];
  }
  return hex;
};

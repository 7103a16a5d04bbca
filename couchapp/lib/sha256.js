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
const schedule = ROUND.slice();

function pad(bytes) {
  const words = new Array((((bytes.length + 8) >> 6) + 1) * 16).fill(0);
  for (let i = 0; i < bytes.length; i++) {
    words[i >> 2] |= bytes.charCodeAt(i) << (24 - (i & 3) * 8);
  }
  words[bytes.length >> 2] |= 0x80 << (24 - (bytes.length & 3) * 8);
  words[words.length - 1] = bytes.length * 8;
  return words;
}

// Rotations are written out, as a call costs more than the work in an engine with no compiler.
function compress(hash, words, offset) {
  const w = schedule;
  let a = hash[0], b = hash[1], c = hash[2], d = hash[3];
  let e = hash[4], f = hash[5], g = hash[6], h = hash[7];
  for (let i = 0; i < 64; i++) {
    if (i < 16) {
      w[i] = words[offset + i];
    } else {
      const x = w[i - 15], y = w[i - 2];
      const s0 = ((x >>> 7) | (x << 25)) ^ ((x >>> 18) | (x << 14)) ^ (x >>> 3);
      const s1 = ((y >>> 17) | (y << 15)) ^ ((y >>> 19) | (y << 13)) ^ (y >>> 10);
      w[i] = (w[i - 16] + s0 + w[i - 7] + s1) | 0;
    }
    const sumE = ((e >>> 6) | (e << 26)) ^ ((e >>> 11) | (e << 21)) ^ ((e >>> 25) | (e << 7));
    const sumA = ((a >>> 2) | (a << 30)) ^ ((a >>> 13) | (a << 19)) ^ ((a >>> 22) | (a << 10));
    const t = (h + sumE + ((e & f) ^ (~e & g)) + ROUND[i] + w[i]) | 0;
    const majority = (a & b) ^ (a & c) ^ (b & c);
    h = g; g = f; f = e; e = (d + t) | 0;
    d = c; c = b; b = a; a = (t + sumA + majority) | 0;
  }
  return [a, b, c, d, e, f, g, h].map((word, i) => (word + hash[i]) | 0);
}

// The hash, in hex, of the text's UTF-8.
exports.hex = function (text) {
  const words = pad(unescape(encodeURIComponent(text)));
  let hash = INITIAL;
  for (let offset = 0; offset < words.length; offset += 16) {
    hash = compress(hash, words, offset);
  }
  return hash.map((word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
};

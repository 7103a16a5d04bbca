// Base64 to a string with one character a byte, since CouchDB's JavaScript has no atob.

const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const VALUES = new Array(128).fill(0);
ALPHABET.split("").forEach((letter, value) => (VALUES[letter.charCodeAt(0)] = value));

// `text` is padded base64, as the validator demands.
exports.decode = function (text) {
  const bytes = [];
  for (let i = 0; i < text.length; i += 4) {
    const bits =
      (VALUES[text.charCodeAt(i)] << 18) |
      (VALUES[text.charCodeAt(i + 1)] << 12) |
      (VALUES[text.charCodeAt(i + 2)] << 6) |
      VALUES[text.charCodeAt(i + 3)];
    bytes.push(bits >> 16, (bits >> 8) & 255, bits & 255);
  }
  bytes.length -= text.endsWith("==") ? 2 : text.endsWith("=") ? 1 : 0;
  return String.fromCharCode.apply(null, bytes);
};

// Base64 to an array of bytes, since CouchDB's JavaScript has no atob.

const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const VALUES = new Array(128).fill(0);
ALPHABET.split("").forEach((letter, value) => (VALUES[letter.charCodeAt(0)] = value));

// `text` is padded base64, as the validator demands.
exports.decode = function (text) {
  const values = VALUES;
  const bytes = [];
  let count = 0;
  let bits;
  for (let i = 0; i < text.length; i += 4) {
    bits =
      (values[text.charCodeAt(i)] << 18) |
      (values[text.charCodeAt(i + 1)] << 12) |
      (values[text.charCodeAt(i + 2)] << 6) |
      values[text.charCodeAt(i + 3)];
    bytes[count++] = bits >> 16;
    bytes[count++] = (bits >> 8) & 255;
    bytes[count++] = bits & 255;
  }
  bytes.length -= text.endsWith("==") ? 2 : text.endsWith("=") ? 1 : 0;
  return bytes;
};

// UTF-8 to text. `bytes` is a string with a character for each byte.
exports.toText = function (bytes) {
  if (!/[\x80-\xff]/.test(bytes)) {
    return bytes;
  }
  try {
    return decodeURIComponent(escape(bytes));
  } catch (error) {
    return error instanceof URIError ? bytes.replace(/[\x80-\xff]/g, "\ufffd") : "";
  }
};

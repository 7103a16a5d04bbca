// The channel store's fields. No refusal quotes a token, which is a secret.
const refuse = require("lib/refuse");
const { limits } = require("lib/settings");

// With no colon in it, a token cannot be mistaken for another Redis key.
const NOT_TOKEN = /[^A-Za-z0-9_.-]/;
const NOT_NAME = /[^!-~]/;
const VERSION = /^(0|[1-9]\d{0,18})$/;
const MAX_VERSION = "9223372036854775807";

// Versions are decimal strings, since a JavaScript number would round them.
exports.isHigher = (a, b) => (a.length === b.length ? a > b : a.length > b.length);

const fits = (value) =>
  typeof value === "string" && value && value.length <= limits.channel_characters;

exports.token = function (value) {
  if (!fits(value) || NOT_TOKEN.test(value)) {
    refuse.invalid(
      "token",
      `must be 1 to ${limits.channel_characters} of the characters A-Z a-z 0-9 _ - .`
    );
  }
  return value;
};

// A chid or a uaid.
exports.name = function (value, field) {
  if (!fits(value) || NOT_NAME.test(value)) {
    refuse.invalid(
      field,
      `must be 1 to ${limits.channel_characters} ASCII characters, with no spaces`
    );
  }
  return value;
};

exports.version = function (value) {
  if (typeof value !== "string" || !VERSION.test(value) || exports.isHigher(value, MAX_VERSION)) {
    refuse.invalid("version", `must be a string of digits from "0" to "${MAX_VERSION}"`);
  }
  return value;
};

// In a request, a version may also be a number that is small enough to be exact.
exports.requestedVersion = (value) =>
  exports.version(Number.isSafeInteger(value) ? String(value) : value);

// One higher. The highest version has no next, and stays.
exports.nextVersion = (version) =>
  version === MAX_VERSION
    ? version
    : version.replace(
        /([0-8]?)(9*)$/,
        (_, digit, nines) => `${Number(digit) + 1}${"0".repeat(nines.length)}`
      );

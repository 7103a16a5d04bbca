// Whether a JSON value can pass through JavaScript into CouchDB and come back unchanged.
const refuse = require("lib/refuse");
const { limits } = require("lib/settings");

const NOT_ASCII = /[\u0080-\uffff]/g;
const SURROGATE = /[\ud800-\udfff]/;
const SURROGATE_PAIRS = /[\ud800-\udbff][\udc00-\udfff]/g;

const isBroken = (text) => SURROGATE.test(text) && SURROGATE.test(text.replace(SURROGATE_PAIRS, ""));

// The first fault in `value`, as its path and its problem.
function fault(value, depth) {
  if (typeof value === "string") {
    return isBroken(value) && { path: [], problem: "is not valid text; save it as UTF-8" };
  }
  if (typeof value === "number") {
    const inexact = Math.abs(value) > Number.MAX_SAFE_INTEGER;
    return inexact && { path: [], problem: "is too large to keep exactly; send it as a string" };
  }
  if (typeof value !== "object" || value === null) {
    return false;
  }
  if (depth > limits.depth) {
    return { path: [], problem: `is nested more than ${limits.depth} deep` };
  }
  for (const key of Object.keys(value)) {
    const found =
      key === "__proto__" || isBroken(key)
        ? { path: [], problem: "is not allowed as a key" }
        : fault(value[key], depth + 1);
    if (found) {
      found.path.unshift(key.slice(0, 40));
      return found;
    }
  }
  return false;
}

// `depth` is the level at which `value` sits in a message, whose own level is 1.
exports.check = function (value, field, depth) {
  const found = fault(value, depth);
  if (found) {
    refuse.invalid((field ? [field] : []).concat(found.path).join("."), found.problem);
  }
};

exports.checkSize = function (value, field, maxBytes) {
  const text = JSON.stringify(value);
  // A character takes at most three bytes, so short text needs no counting.
  if (text.length * 3 > maxBytes) {
    const utf8 = (c) => (c < "\u0800" || SURROGATE.test(c) ? ".." : "...");
    if (text.replace(NOT_ASCII, utf8).length > maxBytes) {
      refuse.because(413, "too_large", `${field} is over the limit of ${maxBytes} bytes`);
    }
  }
};

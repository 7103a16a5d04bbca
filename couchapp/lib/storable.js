// Whether a JSON value can pass through JavaScript into CouchDB and come back unchanged.
const refuse = require("lib/refuse");
const { limits } = require("lib/settings");

const MAX_EXACT = Number.MAX_SAFE_INTEGER;

// Half a surrogate pair has no UTF-8, and so cannot be encoded.
function isText(value) {
  try {
    encodeURIComponent(value);
  } catch (error) {
    return !(error instanceof URIError);
  }
  return true;
}

// The first fault among the values of an object or array, as its path and its problem.
function fault(object, depth, checkText) {
  if (depth > limits.depth) {
    return { path: [], problem: `is nested more than ${limits.depth} deep` };
  }
  for (const key in object) {
    const value = object[key];
    let found;
    if (key === "__proto__" || (checkText && !isText(key))) {
      found = { path: [], problem: "is not allowed as a key" };
    } else if (typeof value === "string") {
      found = checkText &&
        !isText(value) && { path: [], problem: "is not valid text; save it as UTF-8" };
    } else if (typeof value === "object") {
      found = value && fault(value, depth + 1, checkText);
    } else if (value > MAX_EXACT || value < -MAX_EXACT) {
      found = { path: [], problem: "is too large to keep exactly; send it as a string" };
    }
    if (found) {
      found.path.unshift(key.slice(0, 40));
      return found;
    }
  }
  return false;
}

// Whether text parsed from this JSON needs checking. Only an escape can give half a pair.
exports.hasEscapes = (source) => source.includes("\\u");

// `depth` is the level at which `object` sits in a message, whose own level is 1.
exports.check = function (object, field, depth, checkText) {
  const found = fault(object, depth, checkText);
  if (found) {
    refuse.invalid((field ? [field] : []).concat(found.path).join("."), found.problem);
  }
};

// What a value takes of JavaScript's heap, in keys and texts. An object or a list is eight of those.
function parts(value) {
  const isList = Array.isArray(value);
  let count = 8;
  for (const key in value) {
    const item = value[key];
    count += typeof item === "object" && item ? parts(item) : typeof item === "string" ? 1 : 0;
    count += isList ? 0 : 1;
  }
  return count;
}

exports.checkSize = function (value, field, maxBytes, maxParts) {
  const text = JSON.stringify(value);
  // A character takes at most three bytes, so short text needs no counting.
  if (text.length * 3 > maxBytes && unescape(encodeURIComponent(text)).length > maxBytes) {
    refuse.because(413, "too_large", `${field} is over the limit of ${maxBytes} bytes`);
  }
  // Nor can it have many parts, of which `[]` packs the most: four to a character.
  if (text.length * 4 > maxParts && parts(value) > maxParts) {
    const problem = `is over the limit of ${maxParts} parts (a key or a text is 1, a list or object 8)`;
    refuse.because(413, "too_large", `${field} ${problem}`);
  }
};

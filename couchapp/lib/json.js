// Comparing and merging JSON values. Keys come from users, so only own properties are read.
//
// CouchDB may run JavaScript with no compiler, where a call costs ten times a comparison and
// for-of five times for-in. Code that runs for every message or receiver is written for that.

const hasOwn = Object.prototype.hasOwnProperty;

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

const isAbsent = (value) => value === undefined || value === null;

const own = (object, key) => (hasOwn.call(object, key) ? object[key] : undefined);

function equal(a, b) {
  if (a === b) {
    return true;
  }
  if (!a || !b || typeof a !== "object" || typeof b !== "object") {
    return false;
  }
  for (const key in a) {
    if (!hasOwn.call(b, key) || (a[key] !== b[key] && !equal(a[key], b[key]))) {
      return false;
    }
  }
  return Array.isArray(a) === Array.isArray(b) && Object.keys(a).length === Object.keys(b).length;
}

// JSON with sorted keys: equal values give equal text.
function canonical(value) {
  if (Array.isArray(value)) {
    return `[${value.map(canonical).join()}]`;
  }
  if (isObject(value)) {
    const keys = Object.keys(value).sort();
    return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`).join()}}`;
  }
  return JSON.stringify(value);
}

// Objects merge key by key at any depth, arrays and scalars are replaced, and null erases nothing.
// Neither argument is altered, and the result is `old` itself when nothing changes.
// With `keepNull`, a null where `old` has nothing is kept, as it has to be when it is stored already.
function merge(old, update, keepNull) {
  if (isAbsent(update)) {
    return keepNull && old === undefined ? update : old;
  }
  if (!isObject(update)) {
    return equal(old, update) ? old : update;
  }
  let result = isObject(old) ? old : {};
  for (const key in update) {
    const before = own(result, key);
    const after = merge(before, update[key], keepNull);
    if (after !== before) {
      result = result === old ? Object.assign({}, old) : result;
      result[key] = after;
    }
  }
  return result;
}

// The path of a value that `old` has and `next` has dropped.
function dropped(old, next) {
  if (!isObject(old) || !isObject(next)) {
    return undefined;
  }
  for (const key in old) {
    const value = own(next, key);
    if (value === undefined || (value === null && old[key] !== null)) {
      return key;
    }
    const below = dropped(old[key], value);
    if (below !== undefined) {
      return `${key}.${below}`;
    }
  }
  return undefined;
}

// A copy of `object` without these keys.
function without(object, keys) {
  const result = {};
  for (const key in object) {
    if (keys.indexOf(key) < 0) {
      result[key] = object[key];
    }
  }
  return result;
}

Object.assign(exports, { isObject, isAbsent, own, equal, canonical, merge, dropped, without });

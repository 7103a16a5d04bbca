// Comparing and merging JSON values. Keys come from users, so only own properties are read.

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
  const keys = Object.keys(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    keys.length === Object.keys(b).length &&
    keys.every((key) => equal(a[key], own(b, key)))
  );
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
function merge(old, update) {
  if (isAbsent(update)) {
    return old;
  }
  if (!isObject(update)) {
    return equal(old, update) ? old : update;
  }
  let result = isObject(old) ? old : {};
  for (const key of Object.keys(update)) {
    const before = own(result, key);
    const after = merge(before, update[key]);
    if (after !== before) {
      result = result === old ? Object.assign({}, old) : result;
      result[key] = after;
    }
  }
  return result;
}

// The path of a value that `old` has and `next` has dropped, if there is one.
function dropped(old, next) {
  if (!isObject(old) || !isObject(next)) {
    return undefined;
  }
  for (const key of Object.keys(old)) {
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
  for (const key of Object.keys(object)) {
    if (!keys.includes(key)) {
      result[key] = object[key];
    }
  }
  return result;
}

Object.assign(exports, { isObject, isAbsent, own, equal, canonical, merge, dropped, without });

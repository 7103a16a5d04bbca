// Runs inside CouchDB, where it calls one function on each of some cases and says what happened.
// CouchDB itself hides what a map throws, and gives no line for anything.
/* global exports, require, emit:writable, start:writable, send:writable */
/* global getRow:writable, provides:writable, registerType:writable */
/* exported emit, start, send, getRow, provides, registerType */

const GLOBAL = (function () {
  return this;
})();

function freeze(value) {
  if (value && typeof value === "object") {
    Object.values(Object.freeze(value)).forEach(freeze);
  }
}

// Whether the code is wrong whatever it is given. A missing `map` or `trim` may only mean that it
// was given the wrong kind of value.
function isCertain(thrown) {
  const missing = /(\w+) is not a (function|constructor)/.exec(thrown.message);
  const isBuiltIn = (name) => [[], "", 0, new Date()].some((value) => name in Object(value));
  return thrown.name === "ReferenceError" || Boolean(missing && !isBuiltIn(missing[1]));
}

function describe(thrown) {
  if (Array.isArray(thrown) && /^(compilation_error|invalid_require_path)$/.test(thrown[1])) {
    return { fault: String(thrown[2]).slice(0, 2000), certain: true };
  }
  if (thrown && thrown.name && thrown.stack) {
    return { fault: String(thrown), stack: thrown.stack, certain: isCertain(thrown) };
  }
  const reason = thrown && (thrown.forbidden || thrown.unauthorized);
  if (reason) {
    return { refused: String(reason), status: thrown.forbidden ? 403 : 401 };
  }
  return { fault: `it throws ${JSON.stringify(thrown)}`, certain: false };
}

function attempt(design, request, args) {
  const rows = (request.rows || []).slice();
  emit = start = send = registerType = () => {};
  getRow = () => rows.shift() || null;
  provides = (type, render) => render();
  if (request.frozen) {
    freeze(args);
  }
  try {
    const loaded = require(request.module);
    const value = args && loaded.apply(design, args);
    return { value: request.values ? value : Boolean(value) };
  } catch (thrown) {
    return describe(thrown);
  }
}

function exists(path) {
  return path.split(".").reduce((owner, key) => owner && owner[key], GLOBAL) !== undefined;
}

// What probe.py can ask for.
exports.missing = (design, { names }) => names.filter((name) => !exists(name));
exports.load = (design, { modules }) => modules.map((module) => attempt(design, { module }, null));
exports.run = (design, request) => request.cases.map((args) => attempt(design, request, args));

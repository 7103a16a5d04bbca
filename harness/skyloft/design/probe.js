// Runs inside CouchDB, where it calls one function on each of some cases and says what happened.
// CouchDB itself hides what a map throws, and gives no line for anything.
/* global exports, require */

const GLOBAL = (function () {
  return this;
})();

// `this` is CouchDB's sandbox. On QuickJS each module has globals of its own, copied from there.
let rows = [];
this.emit = this.start = this.send = this.registerType = () => {};
this.getRow = () => rows.shift() || null;
this.provides = (type, render) => render();

function freeze(value) {
  if (value && typeof value === "object") {
    Object.values(Object.freeze(value)).forEach(freeze);
  }
}

// QuickJS does not say what is "not a function", but outside a `return` it points at the call.
function nameCallee(design, thrown) {
  const frame = /([^\s(]+):(\d+):(\d+)/.exec(thrown.stack);
  if (frame && thrown.message === "not a function") {
    const text = frame[1].split("/").reduce((parent, key) => Object(parent)[key], design);
    const line = String(text).split("\n")[frame[2] - 1] || "";
    const name = /(\w+)\s*\($/.exec(line.slice(0, frame[3]));
    thrown.message = name ? `${name[1]} is not a function` : thrown.message;
  }
}

// Whether the code is wrong whatever it is given. A missing `map` or `trim` may only mean that it
// was given the wrong kind of value.
function isCertain(thrown) {
  const missing = /(\w+) is not a (function|constructor)/.exec(thrown.message);
  const isBuiltIn = (name) => [[], "", 0, new Date()].some((value) => name in Object(value));
  return thrown.name === "ReferenceError" || Boolean(missing && !isBuiltIn(missing[1]));
}

function describe(design, thrown) {
  if (Array.isArray(thrown) && /^(compilation_error|invalid_require_path)$/.test(thrown[1])) {
    return { fault: String(thrown[2]).slice(0, 2000), certain: true };
  }
  if (thrown && thrown.name && thrown.stack) {
    nameCallee(design, thrown);
    return { fault: String(thrown), stack: thrown.stack, certain: isCertain(thrown) };
  }
  const reason = thrown && (thrown.forbidden || thrown.unauthorized);
  if (reason) {
    return { refused: String(reason), status: thrown.forbidden ? 403 : 401 };
  }
  return { fault: `it throws ${JSON.stringify(thrown)}`, certain: false };
}

function attempt(design, request, args) {
  rows = (request.rows || []).slice();
  if (request.frozen) {
    freeze(args);
  }
  try {
    const loaded = require(request.module);
    const value = args && loaded.apply(design, args);
    return { value: request.values ? value : Boolean(value) };
  } catch (thrown) {
    return describe(design, thrown);
  }
}

function exists(path) {
  return path.split(".").reduce((owner, key) => owner && owner[key], GLOBAL) !== undefined;
}

// What probe.py can ask for.
exports.missing = (design, { names }) => names.filter((name) => !exists(name));
exports.load = (design, { modules }) => modules.map((module) => attempt(design, { module }, null));
exports.run = (design, request) => request.cases.map((args) => attempt(design, request, args));

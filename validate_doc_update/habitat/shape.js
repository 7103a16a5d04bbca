// What configurations and flights share. A check takes a value and the path of its field.
const fields = require("lib/archive/fields");
const json = require("lib/json");
const refuse = require("lib/refuse");

const test = (passes, wanted) => (value, field) =>
  passes(value) || refuse.invalid(field, `must be ${wanted}`);

const text = test((value) => typeof value === "string", "text");

const number = test((value) => typeof value === "number", "a number");

const matching = (pattern, wanted) =>
  test((value) => typeof value === "string" && pattern.test(value), wanted);

const oneOf = (values) => test((value) => values.includes(value), `one of ${values.join(", ")}`);

const optional = (check) => (value, field) => value === undefined || check(value, field);

function time(value, field) {
  matching(/^\d{4}-/, 'a time such as "2027-01-02T12:00:00Z"')(value, field);
  fields.time(value, field);
}

const list = (check) =>
  function (value, field) {
    test(Array.isArray, "a list")(value, field);
    value.forEach((item, place) => check(item, `${field}[${place}]`));
  };

const object = (checks) =>
  function (value, field) {
    fields.object(value, field);
    for (const key in checks) {
      checks[key](json.own(value, key), field ? `${field}.${key}` : key);
    }
  };

function distinct(values, field) {
  const seen = new Set();
  for (const value of values) {
    if (seen.has(value)) {
      refuse.invalid(field, `has ${JSON.stringify(value)} twice`);
    }
    seen.add(value);
  }
}

Object.assign(exports, { test, text, number, matching, oneOf, optional, time });
Object.assign(exports, { list, object, distinct });

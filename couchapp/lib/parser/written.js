// What a configuration has written in a sentence's document. Its `parsed` names the configuration
// and lists those keys of `data`, so that they can be taken back and no others.
const json = require("lib/json");
const refuse = require("lib/refuse");

function listsKeys(fields, data) {
  for (let i = 0; i < fields.length; i++) {
    if (typeof fields[i] !== "string" || fields[i] === "_raw" || data[fields[i]] === undefined) {
      return false;
    }
  }
  return true;
}

exports.check = function ({ data, parsed }) {
  if (parsed === undefined) {
    return;
  }
  const { payload, configuration, version, fields, error } = parsed || {};
  const named =
    typeof payload === "string" && typeof configuration === "string" && typeof version === "string";
  if (!named || Object.keys(parsed).length !== 4) {
    refuse.invalid("parsed", "must hold payload, configuration, version, and fields or error");
  }
  if (typeof error !== "string" && !(Array.isArray(fields) && listsKeys(fields, data))) {
    refuse.invalid("parsed.fields", "must list keys of data");
  }
};

// The data that messages brought.
exports.dataWithout = (doc) =>
  doc.parsed && doc.parsed.fields ? json.without(doc.data, doc.parsed.fields) : doc.data;

// Gives `doc` this data from messages and, beside it, the `values` that `parsed` lists.
// A message's value always stands.
exports.combine = function (doc, data, parsed, values) {
  doc.data = data;
  if (!parsed) {
    delete doc.parsed;
    return;
  }
  doc.parsed = parsed;
  if (parsed.fields) {
    const fields = parsed.fields.filter((key) => json.own(data, key) === undefined);
    doc.data = Object.assign({}, data);
    fields.forEach((key) => (doc.data[key] = values[key]));
    doc.parsed = Object.assign({}, parsed, { fields });
  }
};

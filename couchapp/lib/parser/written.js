// What a configuration has written in a sentence's document. Its `parsed` names the configuration
// and lists those keys of `data`, so that they can be taken back and no others.
const json = require("lib/json");
const refuse = require("lib/refuse");

const isText = (value) => typeof value === "string" && value.length <= 400;

exports.check = function ({ data, parsed }) {
  if (parsed === undefined) {
    return;
  }
  const named = json.isObject(parsed) && Object.keys(parsed).length === 4;
  if (!(
    named &&
    isText(parsed.payload) &&
    isText(parsed.version) &&
    typeof parsed.configuration === "string"
  )) {
    refuse.invalid("parsed", "must hold payload, configuration, version, and fields or error");
  }
  const isKey = (key) =>
    typeof key === "string" && key !== "_raw" && json.own(data, key) !== undefined;
  if (!isText(parsed.error) && !(Array.isArray(parsed.fields) && parsed.fields.every(isKey))) {
    refuse.invalid("parsed.fields", "must list keys of data");
  }
};

// The data that messages brought.
exports.dataWithout = (doc) =>
  doc.parsed && doc.parsed.fields ? json.without(doc.data, doc.parsed.fields) : doc.data;

// Gives `doc` this data from messages, and beside it what `from` has from its configuration.
// A message's value always stands.
exports.combine = function (doc, data, from) {
  const { parsed, data: values } = from;
  doc.data = data;
  if (parsed && parsed.fields) {
    const fields = parsed.fields.filter((key) => json.own(data, key) === undefined);
    doc.data = Object.assign({}, data);
    fields.forEach((key) => (doc.data[key] = values[key]));
    doc.parsed = Object.assign({}, parsed, { fields });
  } else if (parsed) {
    doc.parsed = parsed;
  } else {
    delete doc.parsed;
  }
};

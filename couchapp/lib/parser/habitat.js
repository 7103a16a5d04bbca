// Parsing by one of the UKHAS sentences in a configuration of habitat's.
const checkPosition = require("lib/archive/fields").position;
const filters = require("lib/parser/filters");
const lines = require("lib/parser/line");
const sensors = require("lib/parser/sensors");
const refuse = require("lib/refuse");

const NUMBERS = ["sentence_id", "latitude", "longitude", "altitude"];
const CLOCK = /^\d\d:\d\d:\d\d$/;

// A result that could not be a point fails here, so that the sentence itself is still stored.
function checked(data) {
  for (let i = 0; i < NUMBERS.length; i++) {
    if (data[NUMBERS[i]] !== undefined && typeof data[NUMBERS[i]] !== "number") {
      refuse.invalid(NUMBERS[i], "must be a number");
    }
  }
  if (data.time !== undefined && !CLOCK.test(data.time)) {
    refuse.invalid("time", "must be HH:MM:SS");
  }
  checkPosition(data, false);
  return data;
}

// For a filter: the text that gave a value, and how to read one like it. A value that an earlier
// filter has written stands for its own text.
function origin(name, data, fields, texts) {
  const place = fields.findIndex((field) => field.name === name);
  const read = (text) => sensors.BY_NAME.get(fields[place].sensor)(text, fields[place]);
  return place >= 0 && read(texts[place + 1]) === data[name]
    ? { text: texts[place + 1], read }
    : { text: String(data[name]), read: Number };
}

// Makes a function from a sentence's bytes and text to its data.
exports.compile = function (sentence) {
  const { callsign, checksum, fields } = sentence;
  const readers = fields.map((field) => sensors.BY_NAME.get(field.sensor));
  const intermediate = filters.at("intermediate", sentence);
  const post = filters.at("post", sentence);

  return function (bytes, text) {
    let line = lines.read(bytes, text);
    for (let i = 0; i < intermediate.length; i++) {
      line = intermediate[i].run(line, intermediate[i].filter);
    }
    const texts = lines.checked(line, checksum).split(",");
    if (texts[0] !== callsign) {
      refuse.invalid("the payload's name", "must be followed by a comma");
    }
    lines.checkCount(texts.length - 1, fields.length, "the payload's name");
    const data = { _protocol: "UKHAS", payload: callsign };
    for (let i = 0; i < fields.length; i++) {
      data[fields[i].name] = readers[i](texts[i + 1], fields[i]);
    }
    for (let i = 0; i < post.length; i++) {
      post[i].run(data, post[i].filter, (name) => origin(name, data, fields, texts));
    }
    return checked(data);
  };
};

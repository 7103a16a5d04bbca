// A payload's configuration, in habitat's form. Keys that are not named here are left alone.
const fields = require("lib/archive/fields");
const json = require("lib/json");
const checksums = require("lib/parser/checksums");
const named = require("lib/parser/named");
const sensors = require("lib/parser/sensors");
const refuse = require("lib/refuse");
const shape = require("validators/shape");

const MODULATIONS = {
  RTTY: {
    shift: shape.number,
    baud: shape.number,
    encoding: shape.oneOf(["BAUDOT", "ASCII-7", "ASCII-8"]),
    parity: shape.oneOf(["none", "even", "odd"]),
    stop: shape.oneOf([1, 1.5, 2]),
  },
  DominoEX: { speed: shape.oneOf([4, 5, 8, 11, 16, 22]) },
  Hellschreiber: { variant: shape.oneOf(["feldhell", "slowhell"]) },
};

function transmission(value, field) {
  shape.object({ frequency: shape.number, mode: shape.text, modulation: shape.text })(value, field);
  shape.object(json.own(MODULATIONS, value.modulation) || {})(value, field);
}

const fieldName = shape.matching(
  /^(?!_|payload$).{1,100}$/,
  'a name of up to 100 characters that is not "payload" and does not start with _'
);

const SENSOR_OPTIONS = {
  "stdtelem.coordinate": {
    format: shape.matching(/^[^.]*(d\.d+|m\.m+)$/, "like dd.dddd or ddmm.mmmm"),
  },
  "base.ascii_int": {
    base: shape.optional(
      shape.test((base) => Number.isInteger(base) && base >= 2 && base <= 36, "from 2 to 36")
    ),
  },
};

function sensorField(value, field) {
  const sensor = shape.oneOf(Array.from(sensors.BY_NAME.keys()));
  shape.object({ name: fieldName, sensor, unit: shape.optional(shape.text) })(value, field);
  shape.object(json.own(SENSOR_OPTIONS, value.sensor) || {})(value, field);
}

// A field with no name is skipped.
const namedField = shape.object({
  name: shape.optional(fieldName),
  unit: shape.optional(shape.text),
  factor: shape.optional(shape.number),
  offset: shape.optional(shape.number),
});

const fieldsOf = (check) =>
  function (list, field) {
    shape.list(check)(list, field);
    if (!list.length) {
      refuse.invalid(field, "must hold at least one field");
    }
    shape.distinct(list.map(({ name }) => name).filter(Boolean), field);
  };

function filter(value, field) {
  shape.object({ type: shape.oneOf(["normal", "hotfix"]) })(value, field);
  shape.object(value.type === "normal" ? { filter: shape.text } : {})(value, field);
}

const stage = shape.optional(shape.list(filter));

const PROTOCOLS = {
  UKHAS: {
    callsign: shape.matching(/^[\w/-]+$/, "made of letters, digits, /, _ and -"),
    checksum: shape.oneOf(checksums.NAMES),
    fields: fieldsOf(sensorField),
  },
  [named.PROTOCOL]: {
    checksum: shape.optional(shape.oneOf(checksums.NAMES)),
    fields: fieldsOf(namedField),
  },
};

function sentence(value, field) {
  shape.object({
    protocol: shape.text,
    callsign: fields.callsign,
    filters: shape.optional(shape.object({ intermediate: stage, post: stage })),
  })(value, field);
  shape.object(json.own(PROTOCOLS, value.protocol) || {})(value, field);
}

exports.check = shape.object({
  name: shape.text,
  time_created: shape.time,
  since: shape.optional(shape.time),
  metadata: shape.optional(fields.object),
  transmissions: shape.optional(shape.list(transmission)),
  sentences: shape.optional(shape.list(sentence)),
});

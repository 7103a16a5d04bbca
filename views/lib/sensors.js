// A sentence's row in the `readings` view: its position, its receivers' signals and its fields.
const base64 = require("views/lib/base64");
const reading = require("views/lib/reading");
const record = require("views/lib/record");
const ukhas = require("views/lib/ukhas");

// These are in the row already.
const NOT_FIELDS = /^(?:payload|time|latitude|longitude|altitude|_raw|_sentence|__proto__)$/;
const NOWHERE = [null, null, null];

// Nested values get dotted names. Of those that start with _, which are no sensors, only plain ones.
function flatten(object, prefix, fields) {
  for (const key in object) {
    const value = object[key];
    if (value === null || (!prefix && NOT_FIELDS.test(key))) {
      continue;
    }
    if (typeof value !== "object" || Array.isArray(value)) {
      fields[prefix + key] = value;
    } else if (key[0] !== "_") {
      flatten(value, `${prefix}${key}.`, fields);
    }
  }
}

function fieldsOf(doc, rest) {
  const fields = {};
  if (rest && doc.data._protocol === undefined) {
    const cells = base64.toText(rest).split(",");
    for (let i = 0; i < cells.length; i++) {
      if (cells[i]) {
        fields[`field_${i + 1}`] = ukhas.value(cells[i]);
      }
    }
  }
  const readings = reading.brought(doc.receivers, "readings");
  for (let i = readings.length - 1; i >= 0; i--) {
    if (typeof readings[i] === "object" && !Array.isArray(readings[i])) {
      flatten(readings[i], "", fields);
    }
  }
  flatten(doc.data, "", fields);
  return fields;
}

const numberOrNull = (value) => (typeof value === "number" ? value : null);

// For each receiver [SNR in dB, RSSI in dBm, frequency in Hz] or null; null if none has any.
function signalsOf(receivers, callsigns) {
  let signals = null;
  for (let i = 0; i < callsigns.length; i++) {
    const { snr, rssi, frequency, rig_info } = receivers[callsigns[i]];
    const tuned = frequency || (rig_info && rig_info.frequency);
    if (snr !== undefined || rssi !== undefined || tuned) {
      // No balloon transmits below 100 kHz, so such a number is in MHz.
      const hertz = tuned > 0 && tuned < 1e5 ? Math.round(tuned * 1e6) : numberOrNull(tuned);
      signals = signals || callsigns.map(() => null);
      signals[i] = [numberOrNull(snr), numberOrNull(rssi), hertz];
    }
  }
  return signals;
}

const textOf = (raw) =>
  record.isRecord(raw)
    ? ""
    : base64.toText(String.fromCharCode.apply(null, base64.decode(raw))).trim();

// {key, value: [latitude, longitude, altitude, callsigns, signals, fields, text]}
exports.row = function (doc) {
  const { key, place, rest } = reading.read(doc);
  const callsigns = Object.keys(doc.receivers);
  const heard = [callsigns, signalsOf(doc.receivers, callsigns)];
  return {
    key,
    value: (place || NOWHERE).concat(heard, [fieldsOf(doc, rest), textOf(doc.data._raw)]),
  };
};

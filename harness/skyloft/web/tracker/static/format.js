// Figures as text, in the viewer's units and time zone. Times are Unix milliseconds.
import { preferences } from "./preferences.js";

export const UNKNOWN = "–";
const COMPASS = "N NE E SE S SW W NW".split(" ");
// For each measure: its unit, how many of those make one of the gateway's, and its decimals.
const UNITS = {
  metres: {
    height: ["m", 1, 0],
    far: ["km", 1 / 1000, 1],
    rate: ["m/s", 1, 1],
    speed: ["km/h", 3.6, 0],
  },
  feet: {
    height: ["ft", 1 / 0.3048, 0],
    far: ["mi", 1 / 1609.344, 1],
    rate: ["ft/min", 60 / 0.3048, 0],
    speed: ["mph", 3600 / 1609.344, 0],
  },
};

let skew = 0;
// The gateway's time, since a viewer's own clock may be wrong.
export const now = () => Date.now() + skew;
export const setClock = (time) => (skew = time - Date.now());

const formats = new Map();

// Making a formatter is slow, so each is made once.
function formatter(Kind, options) {
  const key = JSON.stringify(options);
  return formats.get(key) ?? formats.set(key, new Kind("en-GB", options)).get(key);
}

export function number(value, most = 6, least = 0) {
  const digits = { maximumFractionDigits: most, minimumFractionDigits: least };
  return formatter(Intl.NumberFormat, { ...digits, signDisplay: "negative" }).format(value);
}

export const unit = (measure) => UNITS[preferences.units][measure];

function measured(measure, value) {
  const [name, factor, decimals] = unit(measure);
  return Number.isFinite(value) ? `${number(value * factor, decimals, decimals)} ${name}` : UNKNOWN;
}

export const height = (metres) => measured("height", metres);
export const speed = (value) => measured("speed", value);
export const distance = (metres) => measured(metres < 1000 ? "height" : "far", metres);
export const rate = (value) => (value >= 0.05 ? "+" : "") + measured("rate", value);
export const direction = (degrees) => COMPASS[Math.round(degrees / 45) % 8];
export const position = (place) => `${place.latitude.toFixed(5)}, ${place.longitude.toFixed(5)}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const isUtc = () => preferences.zone === "utc";

function dated(time, options) {
  const timeZone = isUtc() ? "UTC" : undefined;
  return formatter(Intl.DateTimeFormat, { timeZone, ...options }).format(time);
}

export const clock = (time) => dated(time, { timeStyle: "short" });
export const seconds = (time) => dated(time, { timeStyle: "medium" });
export const day = (time) => dated(time, { day: "numeric", month: "short" });
export const date = (time) => dated(time, { dateStyle: "medium" });
export const zone = () => (isUtc() ? "UTC" : "local");
export const moment = (time) => `${date(time)}, ${clock(time)} ${zone()}`;

// To and from the text of a date or time input.
export function toInput(time) {
  const offset = isUtc() ? 0 : new Date(time).getTimezoneOffset() * 60000;
  return new Date(time - offset).toISOString().slice(0, 19);
}
export const fromInput = (text) => Date.parse(text + (isUtc() ? "Z" : ""));

export function duration(milliseconds) {
  const total = Math.max(0, Math.round(milliseconds / 1000));
  const minutes = Math.round(total / 60);
  if (total < 90) {
    return `${total} s`;
  }
  if (minutes < 60) {
    return `${minutes} min`;
  }
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours} h ${minutes % 60} min` : `${Math.round(hours / 24)} days`;
}

export const ago = (time, from = now()) => `${duration(from - time)} ago`;
export const due = (time, from = now()) =>
  time > from ? `in ${duration(time - from)}` : `due ${ago(time, from)}`;

// Reading times, and estimating when something happened from clocks that disagree.

const HOUR = 3600000;
const DAY = 24 * HOUR;
const EARLIEST = Date.UTC(1990, 0, 1);
const LATEST = Date.UTC(2100, 0, 1);
const END_OF_9999 = Date.UTC(10000, 0, 1) - 1;

const RFC_3339 =
  /^(\d{4})-(\d\d)-(\d\d)[Tt ](\d\d):(\d\d):(\d\d(?:\.\d{1,12})?)(?:[Zz]|([-+])([01]\d|2[0-3]):?([0-5]\d))$/;
const UNIX_TIME = /^\d{1,15}(\.\d{1,12})?$/;

// Milliseconds since midnight, or NaN. Second 60 is a leap second.
function ofDay(hour, minute, second) {
  const valid = hour >= 0 && hour < 24 && minute >= 0 && minute < 60 && second >= 0 && second < 61;
  return valid ? hour * HOUR + minute * 60000 + second * 1000 : NaN;
}

function parseText(text) {
  const parts = RFC_3339.exec(text);
  if (!parts) {
    return UNIX_TIME.test(text) ? parse(Number(text)) : NaN;
  }
  const month = parts[2] - 1;
  const date = Date.UTC(+parts[1], month, +parts[3]);
  if (month < 0 || month > 11 || +parts[3] < 1 || date >= Date.UTC(+parts[1], month + 1, 1)) {
    return NaN;
  }
  const offset = parts[7] ? (parts[7] === "-" ? -1 : 1) * ofDay(+parts[8], +parts[9], 0) : 0;
  return date + ofDay(+parts[4], +parts[5], +parts[6]) - offset;
}

// A document's times are mostly the same few texts over and over.
let cache = new Map();

// A number that is too large to be seconds is milliseconds.
function fromNumber(value) {
  const milliseconds = value * 1000 > END_OF_9999 ? value : value * 1000;
  return milliseconds >= -DAY && milliseconds <= END_OF_9999 ? milliseconds : NaN;
}

// Unix milliseconds from RFC 3339, Unix seconds or Unix milliseconds, or NaN.
function parse(value) {
  if (typeof value !== "string") {
    return typeof value === "number" ? fromNumber(value) : NaN;
  }
  let result = cache.get(value);
  if (result === undefined) {
    result = parseText(value);
    if (cache.size >= 64) {
      cache = new Map();
    }
    if (!isNaN(result)) {
      cache.set(value, result);
    }
  }
  return result;
}

// When the two middle values are far apart, one clock is wrong, and their mean would be too.
function median(times, reference) {
  if (times.length === 1) {
    return times[0];
  }
  times.sort((a, b) => a - b);
  const low = times[(times.length - 1) >> 1];
  const high = times[times.length >> 1];
  if (high - low <= HOUR) {
    return (low + high) / 2;
  }
  return Math.abs(high - reference) < Math.abs(low - reference) ? high : low;
}

// `ingest` marks a time whose day it had to assume. The mark lapses once the time is corrected.
const isAssumed = (mark, created) => mark !== undefined && mark === created;

// The best estimate of when the thing that these entries report happened, in Unix milliseconds.
// Clocks before 1990, or two days ahead of the server's, are set aside. With none left, the
// server's own is used. A time in the past may be true, since old logs are uploaded too.
function estimate(entries) {
  const known = [];
  const assumed = [];
  let firstStored = Infinity;
  for (let i = 0; i < entries.length; i++) {
    const entry = entries[i];
    const stored = parse(entry.time_server) || LATEST;
    const created = parse(entry.time_corrected || entry.time_created);
    firstStored = Math.min(firstStored, stored);
    if (created >= EARLIEST && created <= stored + 2 * DAY) {
      (isAssumed(entry.time_assumed, entry.time_created) ? assumed : known).push(created);
    }
  }
  const possible = known.length ? known : assumed;
  const fallback = firstStored < LATEST ? firstStored : parse(entries[0].time_created);
  const best = possible.length ? median(possible, firstStored) : fallback;
  return Math.round(Math.max(0, Math.min(best, LATEST)));
}

// The moment nearest to `around` that has this time of day.
function nearest(timeOfDay, around) {
  return Math.round(Math.round((around - timeOfDay) / DAY) * DAY + timeOfDay);
}

Object.assign(exports, { HOUR, DAY, parse, ofDay, isAssumed, estimate, nearest });

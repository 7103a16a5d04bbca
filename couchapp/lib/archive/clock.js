// Setting a live listener's clock right. Its `time_uploaded` against the server's time is its error.
const reading = require("views/lib/reading");
const time = require("views/lib/time");

// A smaller difference may be a slow network's, and changes no date.
const TOLERANCE = 30 * 60000;
const AGREEMENT = 10 * 60000;

const agrees = (timeOfDay, moment) =>
  Math.abs(time.nearest(timeOfDay, moment) - moment) < AGREEMENT;

// When a message was really created, or undefined if its own `time_created` is to be believed.
exports.corrected = function (message, now) {
  if (!message.live || !message.time_created || !message.time_uploaded) {
    return undefined;
  }
  const error = time.parse(message.time_uploaded) - time.parse(now);
  if (Math.abs(error) < TOLERANCE) {
    return undefined;
  }
  const created = time.parse(message.time_created);
  const corrected = Math.max(0, Math.min(created - error, time.parse(now)));
  // An old upload that is sent again has a GPS time that agrees with its own clock, not with ours.
  const { timeOfDay } =
    message.stores === "payload_telemetry" ? reading.decode(message.data._raw) : {};
  const resent = error < 0 && agrees(timeOfDay, created) && !agrees(timeOfDay, corrected);
  return resent ? undefined : new Date(corrected).toISOString();
};

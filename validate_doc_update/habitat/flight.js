// A flight, in habitat's form: a name, a window of time, and the configurations that fly in it.
const fields = require("lib/archive/fields");
const refuse = require("lib/refuse");
const shape = require("validators/shape");
const time = require("views/lib/time");

const degrees = (limit) =>
  shape.test(
    (value) => typeof value === "number" && Math.abs(value) <= limit,
    `a number from -${limit} to ${limit}`
  );
const texts = shape.optional(shape.list(shape.text));
const remark = shape.optional(shape.text);

const KEYS = {
  name: shape.text,
  approved: shape.oneOf([true, false]),
  start: shape.time,
  end: shape.time,
  launch: shape.object({
    time: shape.time,
    timezone: shape.matching(/^[A-Za-z][\w+/-]*$/, "a zone such as Europe/London"),
    location: shape.object({
      latitude: degrees(90),
      longitude: degrees(180),
      altitude: shape.optional(shape.number),
    }),
  }),
  payloads: texts,
  metadata: shape.optional(shape.object({ location: remark, project: remark, group: remark })),
  aprs: shape.optional(shape.object({ payloads: texts, chasers: texts })),
};
const checkKeys = fields.only(
  "a flight",
  ["_id", "_rev", "_revisions", "type"].concat(Object.keys(KEYS))
);
const checkShape = shape.object(KEYS);

// Whoever may write one here is what habitat called a manager, who may exceed its seven days.
exports.check = function (doc, field) {
  checkShape(doc, field);
  checkKeys(doc);
  const launch = time.parse(doc.launch.time);
  if (launch < time.parse(doc.start) || launch >= time.parse(doc.end)) {
    refuse.invalid("launch.time", "must lie between start and end");
  }
  shape.distinct(doc.payloads || [], "payloads");
};

// The `plan` handler: the protocol's plans for a batch of operations, each of which comes with the
// documents that concern it. It writes nothing; the caller carries the plans out.
const protocol = require("lib/channels/protocol");
const rules = require("lib/channels/rules");
const http = require("lib/http");
const json = require("lib/json");
const refuse = require("lib/refuse");
const storable = require("lib/storable");

const isItem = (op) => json.isObject(op) && Array.isArray(op.docs) && op.docs.every(rules.isDoc);

exports.plan = (req) =>
  http.handle(req, Infinity, (body) => {
    const operation = typeof body.operation === "string" && json.own(protocol, body.operation);
    if (!operation) {
      refuse.invalid("operation", `must be one of ${Object.keys(protocol).join(", ")}`);
    }
    if (!Array.isArray(body.items) || !body.items.every(isItem)) {
      refuse.invalid("items", "must be a list of objects, each with the list `docs`");
    }
    const checkText = storable.hasEscapes(req.body);
    const plans = body.items.map((op) => {
      try {
        if (checkText) {
          storable.check(op, "", 0, true);
        }
        return operation(op, op.docs);
      } catch (thrown) {
        return refuse.caught(thrown);
      }
    });
    return [null, http.reply({ plans })];
  });

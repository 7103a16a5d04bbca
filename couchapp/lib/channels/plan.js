// The `plan` handler: a pure function from operations, each with the documents that concern it, to
// the writes that carry it out. The caller saves `steps` in order. It plans an operation anew
// after a conflict, and also when `again` is set.
const fields = require("lib/channels/fields");
const rules = require("lib/channels/rules");
const http = require("lib/http");
const json = require("lib/json");
const refuse = require("lib/refuse");
const storable = require("lib/storable");

// A registration that has not finished in ten minutes has crashed.
const ABANDONED_AFTER = 600000;

const ofType = (docs, type) => docs.filter((doc) => doc.type === type);
const byId = (docs, id) => docs.find((doc) => doc._id === id);
const done = (value, steps) => ({ steps: steps || [], value });

function register(op, docs) {
  const wanted = rules.registration(op);
  const channels = ofType(docs, "channel");
  const holders = channels.filter((channel) => channel.chid === wanted.chid);
  if (holders.length) {
    const holder = holders.find((channel) => channel.uaid === wanted.uaid) || holders[0];
    rules.checkHolder(holder, wanted);
    return done(rules.describe(holder));
  }

  // A claim notes the revision that its channel's id had. While that is still so, the
  // registration is under way. Otherwise the channel has come and gone, and the claim is void.
  const revisionAt = (owner) => (byId(docs, rules.idOf("channel", owner)) || {})._rev;
  const [old] = ofType(docs, "claim");
  const abandoned = old && old.uaid !== wanted.uaid && Date.now() - old.time > ABANDONED_AFTER;
  const underWay = old && !abandoned && revisionAt(old) === old.after;
  if (underWay) {
    rules.checkHolder(old, wanted);
  }
  const owner = underWay ? old : Object.assign(wanted, { token: fields.token(wanted.token) });
  if (channels.some((channel) => channel.token === owner.token)) {
    return old ? { steps: [[rules.deletion(old)]], again: true } : rules.refuseToken();
  }
  const after = revisionAt(owner);
  // `reborn` lets healing tell this life of a token from the removal of an earlier one.
  const channel = rules.create("channel", owner, {
    version: "0",
    reborn: after && parseInt(after, 10),
  });
  const claim = rules.create("claim", owner, { _rev: old && old._rev, after, time: Date.now() });
  const leftOver = ofType(docs, "ack")
    .filter((ack) => ack.token === owner.token)
    .map(rules.deletion);
  return done(rules.describe(channel), [(underWay ? [] : [claim]).concat(leftOver), [channel]]);
}

// The notification is written first. After a crash it may be there before its version is, and a
// retry succeeds. The other way round, the retry would be stale and the notification lost.
function notify(op, docs) {
  const version = fields.requestedVersion(op.version);
  const [channel] = ofType(docs, "channel");
  const acks = ofType(docs, "ack").filter(
    (ack) => ack.token === op.token || (channel && ack.chid === channel.chid)
  );
  if (!channel && acks.length) {
    return { steps: [acks.map(rules.deletion)], again: true };
  }
  const raised = rules.raise(channel, version);
  acks.sort(
    (a, b) => fields.isHigher(b.version, a.version) - fields.isHigher(a.version, b.version)
  );
  const ack = rules.pend(acks[0], channel, version);
  return done(rules.describe(raised), [
    ack ? [ack] : [],
    acks.slice(1).map(rules.deletion).concat(raised),
  ]);
}

// The documents of `op.uaid` for `op.chid`.
function owned(op, docs) {
  const concerned = docs.filter((doc) => !doc._deleted && doc.chid === op.chid);
  const own = concerned.filter((doc) => doc.uaid === fields.name(op.uaid, "uaid"));
  if (!own.length) {
    ofType(concerned, "channel").forEach((channel) => rules.checkOwner(channel, op.uaid));
  }
  return own;
}

function acknowledge(op, docs) {
  const version = fields.requestedVersion(op.version);
  const own = owned(op, docs);
  if (!own.length) {
    refuse.because(404, "unknown_channel", "no channel has this chid");
  }
  const acks = ofType(own, "ack");
  const cleared = acks.filter((ack) => rules.isAcknowledged(ack, version));
  return done(acks.length > 0 && cleared.length === acks.length, [cleared.map(rules.deletion)]);
}

// Planned again until nothing is left, which catches a notification that raced with it.
function remove(op, docs) {
  const own = owned(op, docs);
  const steps = ["ack", "channel", "claim"].map((type) => ofType(own, type).map(rules.deletion));
  return { steps, again: own.length > 0 };
}

const OPERATIONS = { register, notify, acknowledge, remove };

const isDoc = (doc) =>
  json.isObject(doc) && (doc._deleted || doc.type === "claim" || typeof doc.version === "string");

exports.plan = (req) =>
  http.handle(req, Infinity, (body) => {
    const operation = typeof body.operation === "string" && json.own(OPERATIONS, body.operation);
    if (!operation) {
      refuse.invalid("operation", `must be one of ${Object.keys(OPERATIONS).join(", ")}`);
    }
    if (
      !Array.isArray(body.items) ||
      !body.items.every((op) => json.isObject(op) && Array.isArray(op.docs) && op.docs.every(isDoc))
    ) {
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
        const { error, reason } = refuse.caught(thrown);
        return { error, reason };
      }
    });
    return [null, http.reply({ plans })];
  });

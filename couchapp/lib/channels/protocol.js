// The channel protocol. Each operation is a pure function from its arguments and the documents that
// concern it to a plan: `steps`, lists of writes to save in that order; the `value` to answer with;
// a `result` word; and `again`, if it has to be planned anew afterwards, as it has after a conflict.
// The order is such that breaking off loses nothing, and repeating is safe.
//
// plan.js runs operations in batches for Python, and handlers.js one at a time for plain HTTP.
const fields = require("lib/channels/fields");
const rules = require("lib/channels/rules");
const refuse = require("lib/refuse");

// A registration that has not finished in ten minutes has crashed.
const ABANDONED_AFTER = 600000;

const ofType = (docs, type) => docs.filter((doc) => doc.type === type);
const plan = (result, value, steps) => ({ result, value, steps: steps || [] });
const firstDelete = (docs) => ({ steps: [docs.map(rules.deletion)], again: true });
const highestFirst = (a, b) =>
  fields.isHigher(b.version, a.version) - fields.isHigher(a.version, b.version);

// A claim notes the revision that its channel's id had. While that is still so, the registration
// is under way. Otherwise the channel has come and gone, and the claim is void.
function isUnderWay(claim, wanted, stored) {
  const abandoned = claim.uaid !== wanted.uaid && Date.now() - claim.time > ABANDONED_AFTER;
  return !abandoned && (!stored || stored._rev === claim.after);
}

// The claim, then the channel. A `leased` channel lasts only while its device keeps connecting.
exports.register = function (op, docs) {
  const wanted = rules.registration(op);
  const channels = ofType(docs, "channel");
  const holders = channels.filter((channel) => channel.chid === wanted.chid);
  if (holders.length) {
    const holder = holders.find((channel) => channel.uaid === wanted.uaid) || holders[0];
    rules.checkHolder(holder, wanted);
    return plan("unchanged", rules.describe(holder));
  }
  const storedAt = (owner) => docs.find((doc) => doc._id === rules.idOf("channel", owner));
  const [old] = ofType(docs, "claim");
  const underWay = old && isUnderWay(old, wanted, storedAt(old));
  const owner = underWay ? old : wanted;
  rules.checkHolder(owner, wanted);
  if (!owner.token) {
    refuse.invalid("token", "is needed: CouchDB's JavaScript cannot make a secret one");
  }
  if (channels.some((channel) => channel.token === owner.token)) {
    return old
      ? firstDelete([old])
      : refuse.because(409, "token_taken", "this token belongs to another channel");
  }
  const removed = storedAt(owner);
  const claim = rules.create("claim", owner, {
    _rev: old && old._rev,
    after: removed && removed._rev,
    time: Date.now(),
    leased: op.leased,
  });
  const claims = underWay && old.leased === op.leased ? [] : [claim];
  const leftOver = ofType(docs, "ack").filter((ack) => ack.token === owner.token);
  const reborn = removed && rules.generation(removed);
  const channel = rules.create("channel", owner, { version: "0", reborn });
  const steps = [claims.concat(leftOver.map(rules.deletion)), [channel]];
  return plan("created", rules.describe(channel), steps);
};

// The notification, then the version. After a crash it may be there before its version is, and a
// retry succeeds. The other way round, the retry would be stale and the notification lost.
// Several `versions` of one channel share the two writes; the value has an outcome for each.
exports.notify = function (op, docs) {
  if (!Array.isArray(op.versions)) {
    refuse.invalid("versions", "must be a list");
  }
  const [channel] = ofType(docs, "channel");
  const acks = ofType(docs, "ack")
    .filter((ack) => ack.token === op.token || (channel && ack.chid === channel.chid))
    .sort(highestFirst);
  if (!channel && acks.length) {
    return firstDelete(acks);
  }
  let raised = channel;
  const outcomes = op.versions.map((version) => {
    try {
      raised = rules.raise(raised, version);
      return rules.describe(raised);
    } catch (thrown) {
      return refuse.caught(thrown);
    }
  });
  if (raised === channel) {
    return plan("unchanged", outcomes);
  }
  const ack = rules.pend(acks[0], channel, raised.version);
  const steps = [ack ? [ack] : [], acks.slice(1).map(rules.deletion).concat(raised)];
  return plan("updated", outcomes, steps);
};

// The first half of `notify`, alone.
exports.pending = function (op, docs) {
  const channel = rules.registration(op);
  const [old] = ofType(docs, "ack");
  rules.checkOwner(old || channel, channel.uaid);
  fields.token(channel.token);
  const ack = rules.pend(old, channel, fields.requestedVersion(op.version));
  return ack ? plan(old ? "updated" : "created", undefined, [[ack]]) : plan("unchanged");
};

// The second half of `notify`, alone.
exports.version = function (op, docs) {
  const raised = rules.raise(ofType(docs, "channel")[0], fields.requestedVersion(op.version));
  return plan("updated", rules.describe(raised), [[raised]]);
};

// The documents of `op.uaid` for the channel that `op` names by its token, or else by its chid.
function owned(op, docs) {
  const key = op.token ? "token" : "chid";
  const uaid = fields.name(op.uaid, "uaid");
  const concerned = docs.filter((doc) => !doc._deleted && doc[key] === op[key]);
  const own = concerned.filter((doc) => doc.uaid === uaid);
  if (!own.length) {
    concerned.forEach((doc) => doc.type === "claim" || rules.checkOwner(doc, uaid));
  }
  return own;
}

// The value says whether a notification was cleared, and is null if nothing has the name.
exports.acknowledge = function (op, docs) {
  const version = fields.requestedVersion(op.version);
  const own = owned(op, docs);
  const acks = ofType(own, "ack");
  const cleared = acks.filter((ack) => !fields.isHigher(ack.version, version));
  const value = own.length ? acks.length > 0 && cleared.length === acks.length : null;
  return plan(cleared.length ? "removed" : "unchanged", value, [cleared.map(rules.deletion)]);
};

// The notification, the channel, then the claim. Planning it again catches a racing notification.
exports.remove = function (op, docs) {
  const own = owned(op, docs);
  const steps = ["ack", "channel", "claim"].map((type) => ofType(own, type).map(rules.deletion));
  return { result: own.length ? "removed" : "unchanged", steps, again: own.length > 0 };
};

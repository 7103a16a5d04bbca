// The update handlers. One sees a single document, so an operation on several is a chain of 307
// redirects, ordered so that breaking it off loses nothing and repeating it is safe.
const fields = require("lib/channels/fields");
const rules = require("lib/channels/rules");
const http = require("lib/http");
const refuse = require("lib/refuse");
const { limits } = require("lib/settings");

const handle = (req, work) => http.handle(req, limits.message_bytes, work);
const answer = (doc, result, extra) => [
  doc,
  http.reply(Object.assign({ ok: true, result }, extra)),
];
const start = (req, type, body) =>
  http.redirect(req, rules.idOf(type, { token: fields.token(body.token) }));

// Writes `doc`, if there is one, and passes the caller on with what is known of the channel.
function onward(doc, req, handler, type, known) {
  return [doc, http.redirect(req, rules.idOf(type, known), known, handler)[1]];
}

function expectType(doc, type) {
  if (doc && doc.type !== type) {
    refuse.invalid("the id", `must be that of a document of type ${type}`);
  }
}

// The claim, then the channel. If the token turns out to be taken, back to give the claim up.
exports.register = (doc, req) =>
  handle(req, (body) => {
    const wanted = rules.registration(body);
    if (req.id === rules.idOf("claim", wanted)) {
      if (req.query.taken) {
        const ours = doc && doc.uaid === wanted.uaid && doc.token === req.query.taken;
        return [ours ? rules.deletion(doc) : null, handle(req, rules.refuseToken)[1]];
      }
      const claim = doc || rules.create("claim", wanted, { time: Date.now() });
      rules.checkHolder(claim, wanted);
      if (!claim.token) {
        refuse.invalid("token", "is needed: CouchDB's JavaScript cannot make a secret one");
      }
      return onward(doc ? null : claim, req, "register", "channel", { token: claim.token });
    }
    if (!req.query.token || req.id !== rules.idOf("channel", req.query)) {
      return http.redirect(req, rules.idOf("claim", wanted));
    }
    if (doc && (doc.chid !== wanted.chid || doc.uaid !== wanted.uaid)) {
      return http.redirect(req, rules.idOf("claim", wanted), { taken: doc.token });
    }
    const channel =
      doc ||
      rules.create("channel", Object.assign(wanted, { token: req.query.token }), { version: "0" });
    return answer(doc ? null : channel, doc ? "unchanged" : "created", rules.describe(channel));
  });

// Checks the version, then goes on to `pending` and from there to `version`.
exports.notify = (doc, req) =>
  handle(req, (body) => {
    if (!req.id) {
      return start(req, "channel", body);
    }
    const { chid, uaid, token } = rules.raise(doc, fields.requestedVersion(body.version));
    return http.redirect(
      req,
      rules.idOf("ack", doc),
      { chid, uaid, token, channel: doc._id },
      "pending"
    );
  });

exports.pending = (doc, req) =>
  handle(req, (body) => {
    if (!req.id) {
      return start(req, "ack", body);
    }
    expectType(doc, "ack");
    if (req.query.orphan) {
      return [doc && rules.deletion(doc), handle(req, () => rules.raise(null))[1]];
    }
    const channel = rules.registration(req.query.channel ? req.query : body);
    if (doc) {
      rules.checkOwner(doc, channel.uaid);
    } else if (req.id !== rules.idOf("ack", { token: fields.token(channel.token) })) {
      refuse.invalid("the id", "must be ack:<token>");
    }
    const ack = rules.pend(doc, channel, fields.requestedVersion(body.version));
    if (req.query.channel) {
      return [ack, http.redirect(req, req.query.channel, { pended: channel.token }, "version")[1]];
    }
    return answer(ack, ack ? (doc ? "updated" : "created") : "unchanged");
  });

exports.version = (doc, req) =>
  handle(req, (body) => {
    if (!req.id) {
      return start(req, "channel", body);
    }
    if (!doc && req.query.pended) {
      // The channel was removed in the middle of `notify`, whose notification now has to go too.
      return http.redirect(
        req,
        rules.idOf("ack", { token: req.query.pended }),
        { orphan: 1 },
        "pending"
      );
    }
    const raised = rules.raise(doc, fields.requestedVersion(body.version));
    return answer(raised, "updated", rules.describe(raised));
  });

exports.ack = (doc, req) =>
  handle(req, (body) => {
    if (!req.id) {
      return start(req, "ack", body);
    }
    const version = fields.requestedVersion(body.version);
    expectType(doc, "ack");
    if (doc) {
      rules.checkOwner(doc, body.uaid);
    }
    return doc && rules.isAcknowledged(doc, version)
      ? answer(rules.deletion(doc), "removed")
      : answer(null, "unchanged");
  });

// The channel, then its pending notification, then its claim.
exports.remove = (doc, req) =>
  handle(req, (body) => {
    if (!req.id) {
      return start(req, "channel", body);
    }
    if (doc) {
      rules.checkOwner(doc, body.uaid);
    }
    const { chid, token } = req.query.token ? req.query : doc || body;
    const known = { token: fields.token(token), chid: chid ? fields.name(chid, "chid") : "" };
    const deletion = doc && doc.token === token ? rules.deletion(doc) : null;
    const next = !req.query.token
      ? "ack"
      : known.chid && req.id === rules.idOf("ack", known) && "claim";
    const result = deletion || req.query.result === "removed" ? "removed" : "unchanged";
    return next
      ? onward(deletion, req, "remove", next, Object.assign(known, { result }))
      : answer(deletion, result);
  });

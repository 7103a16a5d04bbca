// The protocol for plain HTTP. An update handler sees a single document, so a chain of 307 redirects
// visits each document that the operation reads, and then each that its plan writes.
const fields = require("lib/channels/fields");
const protocol = require("lib/channels/protocol");
const rules = require("lib/channels/rules");
const trails = require("lib/channels/trail");
const http = require("lib/http");
const refuse = require("lib/refuse");
const { limits } = require("lib/settings");

const ids = (owner, ...types) => (owner ? types.map((type) => rules.idOf(type, owner)) : []);

// For each handler: the types that it `reads` by token, the first of which the caller may name by
// its id, and which it perhaps `creates`; `more` ids, given what was found; the operation to
// `plan`; and what to `show` of its value.
const HANDLERS = {
  register: {
    reads: [],
    more: (op, docs) =>
      ids(rules.registration(op), "claim").concat(
        ids(op.token && op, "channel", "ack"),
        ids(docs[0], "channel", "ack")
      ),
    plan: protocol.register,
  },
  notify: {
    reads: ["channel", "ack"],
    // An ack with no channel is an orphan only if this chain wrote it. Else its channel may have
    // a random id, which only a view could find.
    plan: (op, docs, wrote) =>
      protocol.notify(
        { token: op.token, versions: [fields.requestedVersion(op.version)] },
        wrote || docs.some((doc) => doc.type === "channel") ? docs : []
      ),
    show: ([outcome]) =>
      outcome.error ? refuse.because(outcome.code, outcome.error, outcome.reason) : outcome,
  },
  pending: { reads: ["ack"], creates: true, plan: protocol.pending },
  version: { reads: ["channel"], plan: protocol.version },
  ack: { reads: ["ack"], plan: protocol.acknowledge, show: () => ({}) },
  remove: {
    // The channel is read before the ack, so a racing notification is seen or conflicts.
    reads: ["channel", "ack"],
    more: (op, docs) => ids(docs[0] || (op.chid && rules.registration(op)), "claim"),
    plan: protocol.remove,
  },
};

// The first call of a chain. A document that it names tells the token.
function begin(handler, doc, req, body) {
  const [type] = handler.reads;
  if (!type || !req.id) {
    return trails.start(undefined, type ? fields.token(body.token) : body.token);
  }
  if (doc && doc.type !== type) {
    refuse.invalid("the id", `must be that of a document of type ${type}`);
  }
  const token = doc ? doc.token : body.token && fields.token(body.token);
  if (!doc && handler.creates && req.id !== rules.idOf(type, { token })) {
    refuse.invalid("the id", `must be ${rules.idOf(type, { token: "<token>" })}`);
  }
  return trails.start(req.id, token);
}

function toRead(handler, op, trail) {
  const own = ids(op.token && op, ...handler.reads);
  if (trail.first) {
    own[0] = trail.first;
  }
  return Array.from(new Set(own.concat(handler.more ? handler.more(op, trail.docs) : [])));
}

function visit(handler, doc, req, body) {
  const trail = req.query.trail ? trails.fromQuery(req.query) : begin(handler, doc, req, body);
  const op = { chid: body.chid, uaid: body.uaid, token: trail.token, version: body.version };
  const goTo = (id, saved, next) => [saved, http.redirect(req, id, trails.toQuery(next))[1]];
  const restart = (saved) => {
    const fresh = trails.start(trail.first, trail.token, trail.wrote || trail.written > 0);
    return goTo(toRead(handler, op, fresh)[0], saved, fresh);
  };

  if (req.id && req.id === toRead(handler, op, trail)[trail.read]) {
    trail.read += 1;
    trail.docs = trail.docs.concat(doc || []);
  }
  const unread = toRead(handler, op, trail)[trail.read];
  if (unread) {
    return goTo(unread, null, trail);
  }

  const isHere = (seen) => doc && seen._id === doc._id && seen._rev === doc._rev;
  const plan = handler.plan(
    op,
    trail.docs.map((seen) => (isHere(seen) ? doc : seen)),
    trail.wrote
  );
  const writes = [].concat(...plan.steps).slice(trail.written);
  const saved = writes.length && writes[0]._id === req.id ? writes.shift() : null;
  if (saved && (doc ? !isHere(saved) : saved._rev)) {
    return restart(null);
  }
  trail.written += saved ? 1 : 0;
  if (writes.length) {
    return goTo(writes[0]._id, saved, trail);
  }
  if (!plan.result) {
    return restart(saved);
  }
  const shown = handler.show ? handler.show(plan.value) : plan.value;
  return [saved, http.reply(Object.assign({ ok: true, result: plan.result }, shown))];
}

Object.keys(HANDLERS).forEach((name) => {
  exports[name] = (doc, req) =>
    http.handle(req, limits.message_bytes, (body) => visit(HANDLERS[name], doc, req, body));
});

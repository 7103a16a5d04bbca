// The update handlers that take one message.
const info = require("lib/archive/info");
const listener = require("lib/archive/listener");
const message = require("lib/archive/message");
const rights = require("lib/archive/rights");
const { Sentence } = require("lib/archive/sentence");
const http = require("lib/http");
const refuse = require("lib/refuse");
const { limits } = require("lib/settings");
const sha256 = require("lib/sha256");

const now = () => new Date().toISOString();
const sender = (req) => rights.of(req.userCtx, req.secObj);
const handle = (req, work) => http.handle(req, limits.message_bytes, work);
const answer = (doc, id, result) => [doc, http.reply({ ok: true, id, result })];

function addToSentence(stored, req, parsed, respond) {
  if (!req.id) {
    return http.redirect(req, sha256.hex(parsed.data._raw));
  }
  // The validator compares the id with the hash, but CouchDB treats these ids specially.
  if (req.id.startsWith("_")) {
    refuse.invalid("the id", "must be the SHA-256, in hex, of the text of data._raw");
  }
  const sentence = new Sentence(req.id, stored ? [stored] : []);
  const result = sentence.add(parsed, sender(req), now());
  return respond(sentence.docs()[0] || null, req.id, result);
}

exports.telemetry = (type, stored, req) =>
  handle(req, (body) => addToSentence(stored, req, message.parse(body, true, type), answer));

// habitat's uploaders want 201 "OK", for a duplicate too. One of them resends for ever on any
// error but 403.
exports.addListener = function (stored, req) {
  const respond = (doc) => [
    doc,
    { code: 201, headers: { "Content-Type": "text/plain" }, body: "OK" },
  ];
  const [doc, response] = handle(req, (body) =>
    addToSentence(stored, req, message.fromUpload(body, true), respond)
  );
  return [doc, response.code >= 400 ? Object.assign(response, { code: 403 }) : response];
};

exports.listenerTelem = (req) =>
  handle(req, (body) => {
    const doc = listener.document(message.parse(body, true, "LISTENER_TELEM"), sender(req), now());
    return answer(Object.assign(doc, { _id: req.uuid }), req.uuid, "created");
  });

// A handler sees one document, so this one finds the callsign's latest by redirecting: the number
// doubles until a document is missing, then the gap is halved. The query carries the search:
// `last` is the highest number found, `seen` its fingerprint, and `free` the lowest one missing.
exports.listenerInfo = (stored, req) =>
  handle(req, (body) => {
    const parsed = message.parse(body, true, "LISTENER_INFO");
    const prefix = info.prefix(parsed.callsign);
    const count = (text) => (/^\d{1,9}$/.test(text) ? Number(text) : 0);
    const here = req.id && req.id.startsWith(prefix) ? count(req.id.slice(prefix.length)) : 0;
    let last = count(req.query.last);
    let free = count(req.query.free);
    let seen = /^[0-9a-f]{64}$/.test(req.query.seen) ? req.query.seen : "";
    if (here <= last || (last && !seen)) {
      return http.redirect(req, info.id(prefix, 1));
    }
    if (stored) {
      last = here;
      seen = info.fingerprint(stored.data);
      free = free > here ? free : 0;
    } else if (here > last + 1) {
      free = here;
    } else {
      const history = new info.History(
        prefix,
        last ? [{ _id: info.id(prefix, last), fingerprint: seen }] : []
      );
      const { id, result } = history.add(parsed, sender(req), now());
      return answer(history.docs()[0] || null, id, result);
    }
    const next = free ? Math.max(last + 1, Math.floor((last + free) / 2)) : last * 2;
    return http.redirect(req, info.id(prefix, next), { last, seen, free });
  });

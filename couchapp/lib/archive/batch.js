// The `merge` handler: a pure function from stored documents and messages to the documents to
// save. It writes nothing, and the validator checks whatever its caller then saves.
const fields = require("lib/archive/fields");
const info = require("lib/archive/info");
const listener = require("lib/archive/listener");
const message = require("lib/archive/message");
const rights = require("lib/archive/rights");
const { Sentence } = require("lib/archive/sentence");
const http = require("lib/http");
const json = require("lib/json");
const refuse = require("lib/refuse");
const { limits } = require("lib/settings");
const storable = require("lib/storable");

const READERS = {
  message: message.parse,
  add_listener: message.fromUpload,
  document: message.fromDocument,
};

// One group: messages that share a sentence, a callsign's information, or a position's id.
function Group(id, stored) {
  this.id = id;
  this.stored = stored;
  this.sentence = null;
  this.added = [];
}

Group.prototype.add = function (parsed, sender, now) {
  if (!parsed.isListener) {
    this.sentence = this.sentence || new Sentence(this.id, this.stored[0] || null);
    return this.sentence.add(parsed, sender, now);
  }
  const doc = listener.document(parsed, sender, now);
  const history = this.stored.concat(this.added).slice(-limits.info_history);
  if (parsed.type === "LISTENER_TELEM") {
    // Its id is taken only when an upload is repeated.
    if (history.length && !json.equal(history[0].data, doc.data)) {
      refuse.forbidden("_id belongs to another document");
    }
    return history.length ? "unchanged" : this.create(this.id, doc);
  }
  const previous = info.duplicateOf(history, doc);
  if (previous) {
    return { result: "unchanged", id: previous._id };
  }
  const last = history.length ? info.number(this.id, history[history.length - 1]._id) : 0;
  return this.create(info.id(this.id, last + 1), doc);
};

Group.prototype.create = function (id, doc) {
  this.added.push(Object.assign(doc, { _id: id }));
  return { result: "created", id };
};

Group.prototype.docs = function () {
  return this.sentence && this.sentence.changed ? [this.sentence.doc] : this.added;
};

const isListOf = (value, test) => Array.isArray(value) && value.every(test);
const isText = (value) => typeof value === "string";

const isStored = (doc) =>
  json.isObject(doc) &&
  isText(doc._id) &&
  json.isObject(doc.data) &&
  (doc.type !== "payload_telemetry" || json.isObject(doc.receivers));

const isGroup = (group) =>
  json.isObject(group) &&
  isText(group.id) &&
  isListOf(group.stored, isStored) &&
  Array.isArray(group.uploads);

// `owned` is the list of accounts' callsigns, as the document that the handler was called on.
exports.merge = (owned, req) =>
  http.handle(req, Infinity, (body) => {
    if (!isListOf(body.groups, isGroup)) {
      refuse.invalid("groups", 'must be a list of {"id": ..., "stored": [...], "uploads": [...]}');
    }
    const now = new Date().toISOString();
    const checkText = storable.hasEscapes(req.body);
    const caller = rights.of(req.userCtx, req.secObj);
    const anonymous = rights.anonymous((owned && owned.callsigns) || []);

    function rightsOf(sender) {
      if (!json.isObject(sender) || !isListOf(sender.roles, isText)) {
        refuse.invalid("sender", 'must be {"name": ..., "roles": [...]}');
      }
      return isText(sender.name) ? rights.of(sender) : anonymous;
    }

    function add(group, upload) {
      fields.object(upload, "an upload");
      const read =
        typeof upload.form === "string" ? json.own(READERS, upload.form) : READERS.message;
      if (!read) {
        refuse.invalid("form", `must be one of ${Object.keys(READERS).join(", ")}`);
      }
      return group.add(
        read(upload.body, checkText),
        upload.sender === undefined ? caller : rightsOf(upload.sender),
        now
      );
    }

    const groups = body.groups.map(({ id, stored, uploads }) => {
      const group = new Group(id, stored);
      const results = [];
      for (let i = 0; i < uploads.length; i++) {
        try {
          results[i] = add(group, uploads[i]);
        } catch (thrown) {
          const { error, reason } = refuse.caught(thrown);
          results[i] = { result: "refused", error, reason };
        }
      }
      return { results, docs: group.docs() };
    });
    return [null, http.reply({ groups })];
  });

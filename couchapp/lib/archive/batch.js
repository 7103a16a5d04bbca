// The `merge` handler: a pure function from stored documents and messages to the documents to
// save. It writes nothing, and the validator checks whatever its caller then saves.
const fields = require("lib/archive/fields");
const message = require("lib/archive/message");
const rights = require("lib/archive/rights");
const types = require("lib/archive/types");
const http = require("lib/http");
const json = require("lib/json");
const { Parser } = require("lib/parser/parser");
const refuse = require("lib/refuse");
const storable = require("lib/storable");

const READERS = {
  message: message.parse,
  add_listener: message.fromUpload,
  document: message.fromDocument,
};

// The messages for one id, or for one callsign's information. They are for one type of document.
function Group(id, stored) {
  this.id = id;
  this.stored = stored;
  this.stores = null;
  this.merge = null;
}

Group.prototype.add = function (parsed, sender, now) {
  if (!this.merge) {
    const type = types.of({ type: parsed.stores });
    types.checkId(type, this.id);
    this.merge = new type.Merge(this.id, this.stored);
    this.stores = parsed.stores;
  } else if (parsed.stores !== this.stores) {
    refuse.forbidden("_id belongs to another document");
  }
  return this.merge.add(parsed, sender, now);
};

const isListOf = (value, test) => Array.isArray(value) && value.every(test);
const isText = (value) => typeof value === "string";
const isStored = (doc) => json.isObject(doc) && isText(doc._id);
const isGroup = (group) =>
  json.isObject(group) &&
  isText(group.id) &&
  isListOf(group.stored, isStored) &&
  Array.isArray(group.uploads);

// A function from an upload's `sender` to its rights, which are worked out once for a batch.
function rightsIn(owned, req) {
  const caller = rights.of(req.userCtx, req.secObj);
  const known = new Map();
  return function (sender) {
    if (sender === undefined) {
      return caller;
    }
    const key = JSON.stringify(sender);
    if (!known.has(key)) {
      if (!json.isObject(sender) || !isListOf(sender.roles, isText)) {
        refuse.invalid("sender", 'must be {"name": ..., "roles": [...]}');
      }
      const callsigns = (owned && owned.callsigns) || [];
      known.set(key, isText(sender.name) ? rights.of(sender) : rights.anonymous(callsigns));
    }
    return known.get(key);
  };
}

// `owned` is the list of accounts' callsigns, as the document that the handler was called on.
exports.merge = (owned, req) =>
  http.handle(req, Infinity, (body) => {
    if (!isListOf(body.groups, isGroup)) {
      refuse.invalid("groups", 'must be a list of {"id": ..., "stored": [...], "uploads": [...]}');
    }
    const now = new Date().toISOString();
    const checkText = storable.hasEscapes(req.body);
    const rightsOf = rightsIn(owned, req);
    // A listener's own account could not save parsed data, so that is left to the parsing service.
    const parser =
      body.configurations && rightsOf().parses ? new Parser(body.configurations) : null;

    function add(group, upload) {
      fields.object(upload, "an upload");
      const read =
        typeof upload.form === "string" ? json.own(READERS, upload.form) : READERS.message;
      if (!read) {
        refuse.invalid("form", `must be one of ${Object.keys(READERS).join(", ")}`);
      }
      const parsed = read(upload.body, checkText);
      parsed.live = upload.live === true;
      return group.add(parsed, rightsOf(upload.sender), now);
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
      return { results, docs: group.merge ? group.merge.docs(parser) : [] };
    });
    return [null, http.reply({ groups })];
  });

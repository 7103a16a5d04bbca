// The rules for every write to the archive. They hold when `old` is null though the document
// exists, as happens in replication.
const rights = require("lib/archive/rights");
const types = require("lib/archive/types");
const refuse = require("lib/refuse");

function check(doc, old, user, security) {
  const writer = rights.of(user, security);
  if (doc._deleted) {
    if (!writer.mends && !(writer.configures && old && types.of(old).removable)) {
      refuse.forbidden("_deleted: only an admin deletes");
    }
    return;
  }
  const type = types.of(doc);
  // In replication `old` may lie many writes back, with even a deletion since, and then binds nothing.
  const before = old && writer.mends && parseInt(doc._rev) > parseInt(old._rev) + 1 ? null : old;
  if (before && before.type !== doc.type) {
    refuse.invalid("type", "never changes");
  }
  type.check(doc, before, writer);
  types.checkId(type, doc._id);
}

exports.validate = refuse.validator(check);

// The rules for every write to the channel store.
const account = require("lib/account");
const fields = require("lib/channels/fields");
const rules = require("lib/channels/rules");
const json = require("lib/json");
const refuse = require("lib/refuse");
const { channelIds, roles } = require("lib/settings");

function checkId(doc) {
  for (const type in channelIds) {
    if (doc._id.startsWith(channelIds[type][0]) && doc._id !== rules.idOf(doc.type, doc)) {
      const [prefix, field] = channelIds[doc.type];
      refuse.invalid("_id", `must be ${prefix}<${field}> to suit the type, or a random one`);
    }
  }
}

function checkIdentity(doc) {
  if (typeof doc.type !== "string" || !json.own(channelIds, doc.type)) {
    refuse.invalid("type", `must be one of ${Object.keys(channelIds).join(", ")}`);
  }
  fields.name(doc.chid, "chid");
  fields.name(doc.uaid, "uaid");
  fields.token(doc.token);
  checkId(doc);
}

function checkDevice(doc) {
  fields.name(doc.uaid, "uaid");
  if (doc._id !== rules.idOf("device", doc)) {
    refuse.invalid("_id", `must be ${channelIds.device[0]}<uaid>`);
  }
  if (!Number.isSafeInteger(doc.seen)) {
    refuse.invalid("seen", "must be a time in Unix milliseconds");
  }
}

function check(doc, old, user, security) {
  if (user.roles.indexOf(roles.push) < 0 && !account.isAdmin(user, security)) {
    refuse.forbidden(`only the ${roles.push} role writes to the channel store`);
  }
  if (doc._deleted) {
    return;
  }
  if (doc.type === "device") {
    checkDevice(doc);
    return;
  }
  const same =
    old &&
    old.type === doc.type &&
    old.token === doc.token &&
    old.chid === doc.chid &&
    old.uaid === doc.uaid;
  if (!same) {
    checkIdentity(doc);
  }
  if (doc.type === "claim" && (!old || old.type === "claim")) {
    return;
  }
  fields.version(doc.version);
  // In a restore, `old` may be from before a removal, which ends a document's history.
  if (old && doc._rev !== old._rev && account.isAdmin(user, security)) {
    return;
  }
  if (old && !same) {
    refuse.invalid("type, chid, uaid and token", "never change");
  }
  if (old && fields.isHigher(old.version, doc.version)) {
    refuse.invalid("version", "only rises");
  }
}

exports.validate = refuse.validator(check);

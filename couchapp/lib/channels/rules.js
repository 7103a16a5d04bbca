// The channel store's documents, and what may happen to a single one.
//
// Besides `channel` and `ack` documents there is a `claim`, with the id chid:<chid>. A channel's id
// is its token, so it takes this second document to make two registrations of a chid collide.
// A `device` records when the push service last saw a uaid.
const fields = require("lib/channels/fields");
const json = require("lib/json");
const refuse = require("lib/refuse");
const { channelIds } = require("lib/settings");

exports.idOf = (type, owner) => channelIds[type][0] + owner[channelIds[type][1]];

// Whether something that a caller passes for a stored document is safe to plan with.
exports.isDoc = (doc) =>
  json.isObject(doc) && (doc._deleted || doc.type === "claim" || typeof doc.version === "string");

// A new document for the channel that `owner` describes.
exports.create = function (type, owner, extra) {
  const { chid, uaid, token } = owner;
  return Object.assign({ _id: exports.idOf(type, owner), type, chid, uaid, token }, extra);
};

exports.deletion = (doc) => ({ _id: doc._id, _rev: doc._rev, _deleted: true });

exports.generation = (doc) => parseInt(doc._rev, 10);

// The generation of the removal after which a channel was registered anew, or 0. Healing needs it
// to tell this life of a token from an earlier one. A handler cannot see a removed document, and so
// cannot note `reborn` as it registers; but only a registration writes version 0.
exports.life = function (doc) {
  if (Number.isInteger(doc.reborn)) {
    return doc.reborn;
  }
  return (doc.type === "channel" && doc.version === "0" && exports.generation(doc) - 1) || 0;
};

exports.registration = (body) => ({
  chid: fields.name(body.chid, "chid"),
  uaid: fields.name(body.uaid, "uaid"),
  token: body.token === undefined ? undefined : fields.token(body.token),
});

// `holder` is the channel or claim that has the wanted chid. Registering it again is no fault.
exports.checkHolder = function (holder, wanted) {
  if (holder.uaid !== wanted.uaid) {
    refuse.because(409, "chid_taken", "this chid is registered to another uaid");
  }
};

exports.checkOwner = function (doc, uaid) {
  if (doc.uaid !== uaid) {
    refuse.because(403, "not_owner", "this channel belongs to another uaid");
  }
};

// The channel at a higher version: the one requested or, for null, the next.
exports.raise = function (channel, requested) {
  const wanted = requested === null ? null : fields.requestedVersion(requested);
  if (!channel) {
    refuse.because(404, "unknown_token", "no channel has this token");
  }
  const version = wanted || fields.nextVersion(channel.version);
  if (!fields.isHigher(version, channel.version)) {
    refuse.because(
      409,
      "stale_version",
      `version ${version} is not above the channel's ${channel.version}`
    );
  }
  return Object.assign({}, channel, { version, reborn: exports.life(channel) || undefined });
};

// The ack document to write so that `version` is pending, or null if that or a higher one is.
exports.pend = function (ack, channel, version) {
  if (!ack) {
    return exports.create("ack", channel, { version });
  }
  return fields.isHigher(version, ack.version) ? Object.assign({}, ack, { version }) : null;
};

exports.describe = ({ chid, uaid, token, version }) => ({ chid, uaid, token, version });

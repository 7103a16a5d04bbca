// What each operation does to one document. The handlers and the batch planner share these.
//
// Besides `channel` and `ack` documents there is a `claim`, with the id chid:<chid>. A channel's id
// is its token, so it takes this second document to make two registrations of a chid collide.
const fields = require("lib/channels/fields");
const refuse = require("lib/refuse");

const ID_FIELD = { channel: "token", ack: "token", claim: "chid" };
const ID_PREFIX = { channel: "channel:", ack: "ack:", claim: "chid:" };

exports.ID_PREFIX = ID_PREFIX;

exports.idOf = (type, owner) => ID_PREFIX[type] + owner[ID_FIELD[type]];

// A new document for the channel that `owner` describes.
exports.create = function (type, owner, extra) {
  const { chid, uaid, token } = owner;
  return Object.assign({ _id: exports.idOf(type, owner), type, chid, uaid, token }, extra);
};

exports.deletion = (doc) => ({ _id: doc._id, _rev: doc._rev, _deleted: true });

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

exports.refuseToken = () =>
  refuse.because(409, "token_taken", "this token belongs to another channel");

exports.checkOwner = function (doc, uaid) {
  if (doc.uaid !== fields.name(uaid, "uaid")) {
    refuse.because(403, "not_owner", "this channel belongs to another uaid");
  }
};

// The channel at a higher version.
exports.raise = function (channel, version) {
  if (!channel || channel.type !== "channel") {
    refuse.because(404, "unknown_token", "no channel has this token");
  }
  if (!fields.isHigher(version, channel.version)) {
    refuse.because(
      409,
      "stale_version",
      `version ${version} is not above the channel's ${channel.version}`
    );
  }
  return Object.assign({}, channel, { version });
};

// The ack document to write so that `version` is pending, or null if that or a higher one is.
exports.pend = function (ack, channel, version) {
  if (!ack) {
    return exports.create("ack", channel, { version });
  }
  return fields.isHigher(version, ack.version) ? Object.assign({}, ack, { version }) : null;
};

exports.isAcknowledged = (ack, version) => !fields.isHigher(ack.version, version);

exports.describe = ({ chid, uaid, token, version }) => ({ chid, uaid, token, version });

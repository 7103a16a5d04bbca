// Who may write what. The validator asks about the account that writes; a handler asks about the
// sender of a message, who is someone else when the gateway writes on a listener's behalf.
const account = require("lib/account");
const refuse = require("lib/refuse");
const { callsignRole, limits, roles } = require("lib/settings");

const MENDERS = [roles.healer, roles.replicator];
const CURATORS = MENDERS.concat(roles.admin);
const CONFIGURERS = CURATORS.concat(roles.parser);
const RELAYS = MENDERS.concat(roles.parser, roles.gateway, roles.admin);

// Listeners type their callsigns in any case.
const fold = (callsign) => callsign.trim().toUpperCase();
exports.fold = fold;

function ownedBy(user) {
  const listed = user.roles.filter((role) => role.startsWith(callsignRole));
  return listed.length ? listed.map((role) => role.slice(callsignRole.length)) : [user.name];
}

// The rights of an account.
exports.of = function (user, security) {
  const admin = account.isAdmin(user, security);
  const relays = admin || account.hasAny(user, RELAYS);
  const owned = !relays && user.roles.includes(roles.listener) ? ownedBy(user) : [];
  return {
    name: `the account ${user.name}`,
    uploads: relays || owned.length > 0,
    mends: admin || account.hasAny(user, MENDERS),
    curates: admin || account.hasAny(user, CURATORS),
    configures: admin || account.hasAny(user, CONFIGURERS),
    parses: relays,
    mayUse: (callsign) => relays || owned.some((own) => fold(own) === fold(callsign)),
    // Only the exact spelling, or one account could fill the reserve with variants of its own.
    hasReserve: (callsign) => relays || owned.includes(callsign),
  };
};

// The rights of a listener with no account, given the callsigns that accounts own.
exports.anonymous = function (ownedCallsigns) {
  const taken = new Set(ownedCallsigns.map(fold));
  return {
    name: "an anonymous listener",
    uploads: true,
    mends: false,
    curates: false,
    configures: false,
    parses: false,
    mayUse: (callsign) => !taken.has(fold(callsign)),
    hasReserve: () => false,
  };
};

exports.checkCallsign = function (rights, callsign) {
  if (!rights.mayUse(callsign)) {
    refuse.forbidden(
      rights.uploads
        ? `callsign ${callsign} does not belong to ${rights.name}`
        : `${rights.name} may only read`
    );
  }
};

exports.checkParser = function (rights) {
  if (!rights.parses) {
    refuse.forbidden(`data: only a parser writes parsed data, and ${rights.name} is not one`);
  }
};

exports.checkConfigurer = function (rights) {
  if (!rights.configures) {
    refuse.forbidden(
      `only an admin or a parser writes configurations, and ${rights.name} is neither`
    );
  }
};

// `count` includes the new receiver.
exports.checkRoom = function (rights, callsign, count) {
  if (count > limits.open_receivers) {
    const limit = rights.hasReserve(callsign) ? limits.receivers : limits.open_receivers;
    if (count > limit) {
      refuse.forbidden(`receivers: this sentence has reached the limit of ${limit}`);
    }
  }
};

function (doc, req) {
  return require("lib/channels/heal").heal(req);
}

function (doc, req) {
  return require("lib/archive/heal").heal(req);
}

function (doc, req) {
  return require("lib/channels/plan").plan(req);
}

function (doc, req) {
  return require("lib/archive/purge").purge(req);
}

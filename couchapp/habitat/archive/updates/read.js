function (doc, req) {
  return require("lib/archive/read").read(req);
}

function (doc, req) {
  return require("lib/archive/handlers").listenerTelem(req);
}

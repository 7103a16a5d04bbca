function (doc, req) {
  return require("lib/archive/handlers").listenerInfo(doc, req);
}

function (doc, req) {
  return require("lib/channels/handlers").version(doc, req);
}

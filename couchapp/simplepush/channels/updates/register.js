function (doc, req) {
  return require("lib/channels/handlers").register(doc, req);
}

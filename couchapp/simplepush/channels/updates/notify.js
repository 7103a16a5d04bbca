function (doc, req) {
  return require("lib/channels/handlers").notify(doc, req);
}

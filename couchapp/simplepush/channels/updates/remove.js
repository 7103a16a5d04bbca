function (doc, req) {
  return require("lib/channels/handlers").remove(doc, req);
}

function (doc, req) {
  return require("lib/channels/handlers").pending(doc, req);
}

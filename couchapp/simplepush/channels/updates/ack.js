function (doc, req) {
  return require("lib/channels/handlers").ack(doc, req);
}

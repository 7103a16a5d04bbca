function (doc, req) {
  return require("lib/archive/handlers").telemetry("RECEIVED_TELEM", doc, req);
}

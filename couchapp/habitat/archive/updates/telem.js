function (doc, req) {
  return require("lib/archive/handlers").telemetry("TELEM", doc, req);
}

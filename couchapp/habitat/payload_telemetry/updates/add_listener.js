function (doc, req) {
  return require("lib/archive/handlers").addListener(doc, req);
}

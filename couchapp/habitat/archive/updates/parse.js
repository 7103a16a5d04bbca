function (doc, req) {
  return require("lib/parser/handler").parse(req);
}

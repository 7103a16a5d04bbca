function (doc, req) {
  return require("lib/archive/batch").merge(doc, req);
}

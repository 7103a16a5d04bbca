function (doc) {
  require("views/lib/reading").emitPoint(emit, doc, true);
}

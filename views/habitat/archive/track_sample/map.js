function (doc) {
  // An id is a hash, so this is a fair one in 64 of the track's rows: enough to sketch a long one.
  if (doc._id < "04") {
    require("views/lib/reading").emitPoint(emit, doc, false);
  }
}

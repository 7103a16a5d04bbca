function (doc) {
  const r = require("views/lib/reading").of(doc);
  if (r && !r.parsed) {
    emit(r.time, null);
  }
}

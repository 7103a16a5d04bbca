function (doc) {
  // An id is a hash, so this is a fair one in 64 of the track's rows: enough to sketch a long one.
  const r = doc._id < "04" && require("views/lib/reading").of(doc);
  if (r && r.isPoint) {
    emit([r.payload, r.time, r.count], [r.latitude, r.longitude, r.altitude, []]);
  }
}

function (doc) {
  // An id is a hash, so this is a fair one in 64 of the track's rows: enough to sketch a long one.
  const p = doc._id < "04" && require("views/lib/reading").point(doc);
  if (p) {
    emit([p.payload, p.time, p.count], [p.latitude, p.longitude, p.altitude, []]);
  }
}

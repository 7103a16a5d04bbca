function (doc) {
  const p = require("views/lib/reading").point(doc);
  if (p) {
    emit([p.payload, p.time, p.count], [p.latitude, p.longitude, p.altitude, Object.keys(doc.receivers)]);
  }
}

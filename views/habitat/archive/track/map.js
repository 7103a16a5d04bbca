function (doc) {
  const r = require("views/lib/reading").of(doc);
  if (r && r.isPoint) {
    emit([r.payload, r.time, r.count], [r.latitude, r.longitude, r.altitude, r.callsigns]);
  }
}

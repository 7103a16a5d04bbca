function (doc) {
  const r = require("views/lib/reading").of(doc);
  if (r) {
    r.callsigns.forEach((callsign) => emit([callsign, r.time], r.payload));
  }
}

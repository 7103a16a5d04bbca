function (doc) {
  if (doc.type === "payload_telemetry") {
    const heard = require("views/lib/time").estimate(Object.values(doc.receivers));
    for (const callsign in doc.receivers) {
      emit([callsign, heard], null);
    }
  }
}

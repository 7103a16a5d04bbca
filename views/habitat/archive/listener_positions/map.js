function (doc) {
  if (doc.type === "listener_telemetry") {
    const time = require("views/lib/time").estimate([doc]);
    emit([doc.data.callsign, time], [doc.data.latitude, doc.data.longitude, Boolean(doc.data.chase)]);
  }
}

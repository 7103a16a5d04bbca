function (doc) {
  if (doc.type === "payload_telemetry") {
    const row = require("views/lib/sensors").row(doc);
    emit(row.key, row.value);
  }
}

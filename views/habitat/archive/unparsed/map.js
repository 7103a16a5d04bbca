function (doc) {
  if (doc.type === "payload_telemetry" && Object.keys(doc.data).length === 1) {
    emit(require("views/lib/time").estimate(Object.values(doc.receivers)), null);
  }
}

function (doc) {
  const bare = doc.type === "payload_telemetry" && Object.keys(doc.data).length === 1;
  if (bare && !require("views/lib/record").isRecord(doc.data._raw)) {
    emit(require("views/lib/time").estimate(Object.values(doc.receivers)), null);
  }
}

function (doc) {
  // A renamed sentence has a `payload` from a message, so `readings` lists it under another name.
  const parsed = doc.type === "payload_telemetry" && doc.parsed;
  if (parsed && (parsed.error || (doc.data.payload || parsed.payload) !== parsed.payload)) {
    const time = require("views/lib/reading").read(doc).key[1];
    emit([parsed.payload, parsed.error ? "failed" : "renamed", time], null);
  }
}

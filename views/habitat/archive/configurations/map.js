function (doc) {
  if (doc.type === "payload_configuration" || doc.type === "flight") {
    emit(doc.type, doc._rev);
  }
}

function (doc) {
  if (doc.type === "channel") {
    emit(doc.uaid, { doc: doc, rev: doc._rev });
  }
}

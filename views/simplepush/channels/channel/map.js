function (doc) {
  if (doc.type === "channel") {
    emit(doc.chid, { doc: doc, rev: doc._rev });
  }
}

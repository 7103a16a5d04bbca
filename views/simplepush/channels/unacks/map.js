function (doc) {
  if (doc.type === "ack") {
    emit(doc.uaid, { doc: doc });
  }
}

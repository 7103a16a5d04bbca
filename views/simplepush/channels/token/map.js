function (doc) {
  if (doc.type === "channel") {
    emit(doc.token, { doc: doc });
  }
}

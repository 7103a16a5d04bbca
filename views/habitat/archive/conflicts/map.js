function (doc) {
  if (doc._conflicts) {
    emit(doc._id, doc._conflicts.length);
  }
}

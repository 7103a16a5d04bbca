function (doc) {
  if (!doc.receivers && require("views/lib/spelling").typeOf(doc) === "listener_info") {
    emit([doc.data.callsign, require("views/lib/time").estimate([doc])], null);
  }
}

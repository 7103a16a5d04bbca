function (doc) {
  if (doc.type === "listener_info" || doc.type === "listener_information") {
    emit([doc.data.callsign, require("views/lib/time").estimate([doc])], null);
  }
}

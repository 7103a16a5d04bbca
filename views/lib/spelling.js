// A document's type. habitat's uploaders have a spelling of their own for one of them.
exports.typeOf = (doc) => (doc.type === "listener_information" ? "listener_info" : doc.type);

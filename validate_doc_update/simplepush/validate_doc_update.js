function (doc, old, user, security) {
  require("validators/document").validate(doc, old, user, security);
}

// Questions about a CouchDB user context: {name, roles}.

exports.isAdmin = function (user, security) {
  const admins = (security && security.admins) || {};
  return (
    user.roles.includes("_admin") ||
    (admins.names || []).includes(user.name) ||
    (admins.roles || []).some((role) => user.roles.includes(role))
  );
};

exports.hasAny = (user, roles) => roles.some((role) => user.roles.includes(role));

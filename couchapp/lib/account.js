// Questions about a CouchDB user context: {name, roles}.

const hasAny = (user, roles) => roles.some((role) => user.roles.indexOf(role) >= 0);

function isAdmin(user, security) {
  const admins = (security && security.admins) || {};
  return (
    user.roles.indexOf("_admin") >= 0 ||
    (admins.names || []).indexOf(user.name) >= 0 ||
    hasAny(user, admins.roles || [])
  );
}

Object.assign(exports, { hasAny, isAdmin });

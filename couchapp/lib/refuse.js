// Refusals. A rule throws one; the handler or validator around it catches it, because a throw
// that reaches CouchDB from a handler gives a 500 and restarts the JavaScript process.

function Refusal(code, error, reason) {
  this.code = code;
  this.error = error;
  // A reason may quote the input, and half a surrogate pair cannot be sent back as JSON.
  this.reason = reason.replace(/[\ud800-\udfff]/g, "?").slice(0, 400);
}

exports.because = function (code, error, reason) {
  throw new Refusal(code, error, reason);
};

exports.invalid = (field, problem) => exports.because(400, "bad_request", `${field} ${problem}`);

exports.forbidden = (reason) => exports.because(403, "forbidden", reason);

// For a catch block: the refusal that was thrown. Anything else is a fault, and is thrown on.
exports.caught = function (thrown) {
  if (thrown instanceof Refusal) {
    return thrown;
  }
  throw thrown;
};

// Makes a validator of `rules`, which passes a refusal on in the form that CouchDB expects.
exports.validator = (rules) =>
  function (doc, old, user, security) {
    try {
      rules(doc, old && !old._deleted ? old : null, user, security);
    } catch (thrown) {
      throw { forbidden: exports.caught(thrown).reason };
    }
  };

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

// Runs `work`. If it is refused, the result is `otherwise(refusal)`.
exports.attempt = function (work, otherwise) {
  try {
    return work();
  } catch (thrown) {
    if (thrown instanceof Refusal) {
      return otherwise(thrown);
    }
    throw thrown;
  }
};

// Runs a validator's rules, and passes a refusal on in the form that CouchDB expects.
exports.validate = function (rules) {
  exports.attempt(rules, (refusal) => {
    throw { forbidden: refusal.reason };
  });
};

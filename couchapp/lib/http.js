// The HTTP side of an update handler.
const json = require("lib/json");
const refuse = require("lib/refuse");

// Give no `code` after a write: it would hide a cluster's 202.
exports.reply = function (value, code) {
  const response = { headers: { "Content-Type": "application/json" }, body: JSON.stringify(value) };
  if (code) {
    response.code = code;
  }
  return response;
};

// Sends the caller to another id, at the same handler. A 307 keeps the method and body.
exports.redirect = function (req, id, query) {
  const path = req.path.slice(0, 5).concat(id).map(encodeURIComponent).join("/");
  const pairs = Object.keys(query || {}).map((key) => `${key}=${encodeURIComponent(query[key])}`);
  const response = exports.reply({ id }, 307);
  response.headers.Location = `/${path}${pairs.length ? "?" : ""}${pairs.join("&")}`;
  return [null, response];
};

function parse(req, maxLength) {
  if (req.body.length > maxLength) {
    refuse.because(413, "too_large", `the body is over the limit of ${maxLength} bytes`);
  }
  let body;
  try {
    body = JSON.parse(req.body);
  } catch (error) {
    refuse.invalid("the body", `is not JSON: ${error.message}`);
  }
  if (!json.isObject(body)) {
    refuse.invalid("the body", "must be a JSON object");
  }
  return body;
}

// Calls `work` with the request's JSON body, and turns a refusal into a 4xx reply.
exports.handle = function (req, maxLength, work) {
  try {
    return work(parse(req, maxLength));
  } catch (thrown) {
    const { code, error, reason } = refuse.caught(thrown);
    return [null, exports.reply({ error, reason }, code)];
  }
};

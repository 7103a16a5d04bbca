// A sentence as {bytes, start, body, checksum}: `body` lies between the $$ and the checksum.
const checksums = require("lib/parser/checksums");
const refuse = require("lib/refuse");

const FRAME = /^(\$\$+)([ -~]*)[\r\n]*$/;
const CHECKSUM = /^\*(?:[0-9A-F]{2}){1,2}$/;

// The frame is habitat's, which is stricter than the decoder's but needs no checksum.
exports.read = function (bytes, text) {
  const parts = FRAME.exec(text);
  if (!parts) {
    refuse.invalid("the sentence", "must start with $$ and hold only printable ASCII");
  }
  const end = parts[2].lastIndexOf("*");
  const tail = parts[2].slice(end).toUpperCase();
  return CHECKSUM.test(tail)
    ? { bytes, start: parts[1].length, body: parts[2].slice(0, end), checksum: tail.slice(1) }
    : { bytes, start: parts[1].length, body: parts[2], checksum: "" };
};

// The body, if the checksum of this kind holds.
exports.checked = function (line, kind) {
  if (!checksums.holds(kind, line)) {
    const right = checksums.of(kind, line);
    refuse.invalid("the checksum", `is ${line.checksum || "missing"}, but ${kind} gives ${right}`);
  }
  return line.body;
};

exports.checkCount = function (found, wanted, after) {
  if (found !== wanted) {
    const count = `${found} field${found === 1 ? "" : "s"} after ${after}`;
    refuse.invalid("the sentence", `has ${count}, but the configuration has ${wanted}`);
  }
};

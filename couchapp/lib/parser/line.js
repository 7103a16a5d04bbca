// A sentence as {bytes, start, body, checksum}: `body` lies between the $$ and the checksum.
const checksums = require("lib/parser/checksums");
const refuse = require("lib/refuse");

const FRAME = /^(\$\$+)([ -~]*)[\r\n]*$/;
const CHECKSUM = /\*(..|.[^*]..)$/;
const HEX = /^[0-9A-Fa-f]+$/;

// The frame is habitat's, which is stricter than the decoder's but needs no checksum.
exports.read = function (bytes, text) {
  const parts = FRAME.exec(text);
  if (!parts) {
    refuse.invalid("the sentence", "must start with $$ and hold only printable ASCII");
  }
  const start = parts[1].length;
  const tail = CHECKSUM.exec(parts[2].slice(-5));
  if (!tail) {
    return { bytes, start, body: parts[2], checksum: "" };
  }
  if (!HEX.test(tail[1])) {
    refuse.invalid("the checksum", "is not in hex");
  }
  return {
    bytes,
    start,
    body: parts[2].slice(0, -tail[0].length),
    checksum: tail[1].toUpperCase(),
  };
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

// Run by couchjs before CouchDB's own script, which collects all garbage before every call of a
// validator or a handler. That is half of their cost, so a request is granted only once there has
// been enough work, in characters read and sandboxes made, to leave much garbage.
/* global gc:writable, readline:writable, evalcx:writable */
(function (collect, read, evaluate) {
  let work = 0;
  readline = () => {
    const line = read();
    work += line ? line.length : 0;
    return line;
  };
  evalcx = (...source) => {
    work += 20000;
    return evaluate(...source);
  };
  gc = () => {
    if (work > 500000) {
      work = 0;
      collect();
    }
  };
})(gc, readline, evalcx);

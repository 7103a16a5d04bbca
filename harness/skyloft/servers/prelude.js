// Run by couchjs before CouchDB's own script, which collects all garbage before every call of a
// validator or a handler. That is half of their cost, so only some of its requests are granted.
/* global gc:writable */
gc = ((collect, calls) => () => (++calls % 500 ? undefined : collect()))(gc, 0);

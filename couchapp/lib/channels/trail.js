// What a chain of redirects has done so far, carried in the query from each call to the next.
//
// `first` is an id that the caller named, `token` the channel's once it is known, `docs` what was
// found at the `read` ids visited, and `written` the number of the plan's writes that are saved.
// A chain that starts again after a race remembers whether it `wrote` anything.
const rules = require("lib/channels/rules");
const refuse = require("lib/refuse");

// All that a plan depends on. Other fields are kept since a write is planned where its document is.
const CARRIED = "_id _rev type chid uaid token version after time leased".split(" ");

exports.start = (first, token, wrote) => ({ first, token, wrote, docs: [], read: 0, written: 0 });

// CouchDB takes addresses of up to 8 kB, so each text is spelt once and then referred to by number.
exports.toQuery = function (trail) {
  const texts = [];
  const number = (text) => (texts.includes(text) ? texts.indexOf(text) : texts.push(text) - 1);
  const docs = JSON.parse(JSON.stringify(trail.docs, CARRIED));
  const packed = JSON.stringify(Object.assign({}, trail, { docs }), (_, value) =>
    typeof value === "string" ? String(number(value)) : value
  );
  return { trail: packed, texts: JSON.stringify(texts) };
};

exports.fromQuery = function (query) {
  try {
    const texts = JSON.parse(query.texts);
    const trail = JSON.parse(query.trail, (_, value) =>
      typeof value === "string" ? texts[value] : value
    );
    if (!trail.docs.every(rules.isDoc)) {
      throw new Error("it holds something that is no document");
    }
    return trail;
  } catch (error) {
    return refuse.invalid("the query", `must be left as the redirect gave it: ${error.message}`);
  }
};

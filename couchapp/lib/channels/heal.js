// The `heal` handler for channels: the highest version wins, and so does a channel's removal.
const fields = require("lib/channels/fields");
const rules = require("lib/channels/rules");
const http = require("lib/http");
const json = require("lib/json");
const leaves = require("lib/leaves");

// Of equal versions the first is kept, and every site has them in the same order.
function highest(docs) {
  docs.forEach((doc) => fields.version(doc.version));
  return docs.reduce((best, doc) => (fields.isHigher(doc.version, best.version) ? doc : best));
}

// Which of a document's live revisions is kept, by its type.
const KEEP = {
  claim: (docs) => docs[0],
  device: (docs) => docs.reduce((best, doc) => (doc.seen > best.seen ? doc : best)),
};

function mend(revisions) {
  const live = revisions.filter((doc) => !doc._deleted);
  if (!live.length) {
    return leaves.NOTHING;
  }
  const latestLife = Math.max.apply(null, live.map(rules.life));
  const current = live.filter((doc) => rules.life(doc) === latestLife);
  const removal = (doc) => doc._deleted && !doc.healed && rules.generation(doc) > latestLife;
  // A deleted ack does not win: it acknowledged an older version than the one written beside it.
  if (live[0].type === "channel" && revisions.some(removal)) {
    return {
      save: [],
      remove: live.map(leaves.tombstone),
      drop: [rules.idOf("ack", { token: fields.token(live[0].token) })],
    };
  }
  const kept = (json.own(KEEP, String(live[0].type)) || highest)(current);
  return { save: [], remove: live.filter((doc) => doc !== kept).map(leaves.tombstone) };
}

exports.heal = (req) => http.handle(req, Infinity, (body) => leaves.mendAll(body, mend));

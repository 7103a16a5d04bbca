// Finding past flights by name and date.
import { byId, element, fill } from "./dom.js";
import * as format from "./format.js";
import { phaseOf } from "./payloads.js";
import { address, get } from "./requests.js";
import { state } from "./state.js";

const DAY = 24 * 3600 * 1000;
// The first listing of a large archive reads all of it.
const PATIENCE = 120000;
let searching = false;

export function result(flight) {
  const { payload, name, start, highest } = flight;
  const href = address("", { payload, flight: flight.address });
  const open = state.flight?.payload === payload && state.flight.address === flight.address;
  return element(
    "a",
    { key: `${payload} ${flight.address}`, href, "data-go": "", "aria-current": open && "true" },
    element("b", {}, name ?? payload),
    element("span", {}, highest !== null && format.height(highest)),
    element("small", {}, name && `${payload} · `, format.moment(start)),
    element("small", {}, phaseOf(flight))
  );
}

function question() {
  const date = byId("search-date").value;
  const since = date ? format.fromInput(`${date}T00:00`) : null;
  return { text: byId("search-text").value, since, until: date ? since + DAY - 1 : null };
}

// One request at a time, until the answer is for what is typed.
async function search() {
  if (searching) {
    return;
  }
  searching = true;
  fill(byId("search-count"), "Searching…");
  const asked = question();
  const { flights, count, message } = await get("api/flights", asked, PATIENCE).catch((e) => e);
  searching = false;
  if (JSON.stringify(asked) !== JSON.stringify(question())) {
    return search();
  }
  const some = flights?.length < count ? `The latest ${flights.length} of ` : "";
  const found = count ? `${some}${count} flight${count > 1 ? "s" : ""}` : "No flight matches.";
  fill(byId("search-count"), flights ? found : `The search failed: ${message}.`);
  fill(byId("found"), flights?.map(result));
}

byId("search").oninput = search;
byId("open-search").onclick = () => {
  byId("search").showModal();
  search();
};

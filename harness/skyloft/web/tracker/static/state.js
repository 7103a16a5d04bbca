// What the page knows, and what its address asks for.
import { address } from "./requests.js";

export const state = {
  // From the gateway: who the viewer is, all that is in the air, the chosen flight and field.
  hello: null,
  scene: null,
  flight: null,
  field: null,
  // Why the page is not live, if it is not.
  trouble: "Connecting",
  // During a replay: its time, and the flight as it stood then.
  at: null,
  moment: null,
  // The phone's own position, in chase mode.
  own: null,
};

// To be called after any change to `state`.
export const changed = () => dispatchEvent(new Event("state"));

export function wanted() {
  const query = new URLSearchParams(location.search);
  const names = ["payload", "flight", "field", "view"];
  return Object.fromEntries(names.map((name) => [name, query.get(name) || null]));
}

// The address of what is on show, with some things changed.
export function link(changes) {
  const asked = wanted();
  return address("", { ...asked, payload: asked.payload ?? state.flight?.payload, ...changes });
}

export function go(url) {
  if (url !== location.href) {
    history.pushState(null, "", url);
  }
  dispatchEvent(new PopStateEvent("popstate"));
}

export const isChasing = () => wanted().view === "chase";

// The chosen flight, now or at the replay's time.
export function mapped() {
  const { flight, moment } = state;
  return flight && !flight.missing
    ? { ...flight, ...moment, address: flight.address, name: flight.name }
    : null;
}

// The same, unless it is still only a sketch, whose figures are rough.
export const shown = () => (state.flight?.sketch ? null : mapped());

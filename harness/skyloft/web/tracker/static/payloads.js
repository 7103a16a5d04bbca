// The list of payloads, and the colour and symbol that each has everywhere.
import { byId, element, fill, icon } from "./dom.js";
import * as format from "./format.js";
import { address } from "./requests.js";
import { state, wanted } from "./state.js";

const COLOURS = 10;
const SYMBOLS = {
  ascending: "ascending",
  floating: "ascending",
  descending: "descending",
  landed: "landing",
};
const colours = new Map();

// The name picks the colour, so that it is the same on every screen. If another payload has that
// one, it gets the next that is free.
export function colourOf(payload) {
  if (!colours.has(payload)) {
    const hash = [...payload].reduce((sum, letter) => (sum * 29 + letter.codePointAt(0)) % 9973, 0);
    const choices = Array.from({ length: COLOURS }, (_, n) => (hash + n) % COLOURS);
    const taken = new Set(onTheAir().map((card) => colours.get(card.payload)));
    colours.set(payload, choices.find((choice) => !taken.has(choice)) ?? choices[0]);
  }
  return `var(--payload-${colours.get(payload)})`;
}

export const symbolOf = (flight) => SYMBOLS[flight.phase] ?? "ground";
export const phaseOf = (flight) => format.capital(flight.phase ?? "no fix");

export function onTheAir() {
  const cards = Object.values(state.scene?.payloads ?? {});
  return cards.sort((a, b) => b.flying - a.flying || a.payload.localeCompare(b.payload));
}

function entry(card, chosen) {
  const { payload, last } = card;
  const attributes = {
    key: payload,
    href: address("", { payload, view: wanted().view }),
    style: `--colour: ${colourOf(payload)}`,
    "data-go": "",
    "aria-current": payload === chosen && "true",
  };
  return element(
    "a",
    attributes,
    element("span", { class: "badge" }, icon(symbolOf(card))),
    element("b", {}, payload),
    element("span", { class: "height" }, last && format.height(last.altitude)),
    element("small", {}, phaseOf(card), card.noFix && card.phase && ", no fix"),
    element("small", { class: "age" }, format.ago(card.heard))
  );
}

export function drawPayloads() {
  const { flight } = state;
  const chosen = flight ? flight.current && flight.payload : wanted().payload;
  fill(
    byId("payloads"),
    onTheAir().map((card) => entry(card, chosen))
  );
}

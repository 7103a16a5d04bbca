// Chase mode: how far, which way and how long, kept for when the connection is gone.
import { byId, copy, element, fill, icon, onClick, show } from "./dom.js";
import * as format from "./format.js";
import { drawPosition, locate } from "./position.js";
import { recall, remember } from "./preferences.js";
import { BASE } from "./requests.js";
import { isChasing, link, shown, state, wanted } from "./state.js";

let saved = null;
let prepared = false;

// Worked out here, since the phone's position stays on the phone unless it is shared.
function bearing(from, to) {
  const [a, b, turn] = [from.latitude, to.latitude, to.longitude - from.longitude].map(
    (degrees) => (degrees * Math.PI) / 180
  );
  const east = Math.sin(turn) * Math.cos(b);
  const north = Math.cos(a) * Math.sin(b) - Math.sin(a) * Math.cos(b) * Math.cos(turn);
  return Math.round((Math.atan2(east, north) * 180) / Math.PI + 360) % 360;
}

function navigation(place) {
  const [latitude, longitude] = format.position(place).split(", ");
  const both = `${latitude},${longitude}`;
  if (/iPhone|iPad|Macintosh/.test(navigator.userAgent)) {
    return `maps://?daddr=${both}`;
  }
  return /Android/.test(navigator.userAgent)
    ? `geo:${both}?q=${both}`
    : `https://www.openstreetmap.org/directions?to=${both}`;
}

function way(place) {
  const { own } = state;
  if (!own) {
    return [element("b", { class: "far" }, format.UNKNOWN)];
  }
  const metres = L.latLng(own.latitude, own.longitude).distanceTo([
    place.latitude,
    place.longitude,
  ]);
  const degrees = bearing(own, place);
  const arrow = element("i", { style: `rotate: ${degrees}deg` }, icon("arrow"));
  return [
    element("b", { class: "far" }, format.distance(metres)),
    element("span", { class: "bearing" }, arrow, `${degrees}° ${format.direction(degrees)}`),
  ];
}

function target(key, name, place, headline, note) {
  const position = format.position(place);
  const go = {
    href: navigation(place),
    class: "button primary",
    target: "_blank",
    rel: "noreferrer",
  };
  return element(
    "section",
    { key, class: `target to-${key}`, "aria-label": name },
    element("h2", {}, name),
    element("div", { class: "way" }, way(place)),
    element("b", {}, headline),
    element("small", {}, note),
    element("small", {}, position),
    element("button", { "data-position": position }, icon("copy"), "Copy"),
    element("a", go, icon("arrow"), "Navigate")
  );
}

function landing({ landing: landed, prediction, why }) {
  if (landed) {
    return target("landing", "To the landing", landed, "Landed", format.ago(landed.time));
  }
  if (!prediction) {
    const reason = element("small", {}, why && `${format.capital(why)}.`);
    return element("section", { class: "target" }, element("h2", {}, "No landing yet"), reason);
  }
  const { time, radius } = prediction;
  const note = `${format.clock(time)} ${format.zone()}, ± ${format.distance(radius)}`;
  const left =
    time > format.now() ? `${format.duration(time - format.now())} left` : format.due(time);
  return target("landing", "To the landing", prediction, format.capital(left), note);
}

function payload({ last, rate }) {
  const note = `${format.rate(rate)}, ${format.ago(last.time)}`;
  return target("payload", "To the payload", last, format.height(last.altitude), note);
}

// Keeps the page's own files, so that it opens again with no connection. It needs HTTPS.
async function prepareForOffline() {
  await navigator.serviceWorker.register(`${BASE}offline.js`);
  const used = performance.getEntriesByType("resource").map(({ name }) => name.split("#")[0]);
  const files = used.filter((url) =>
    ["static", "tiles/world"].some((at) => url.startsWith(BASE + at))
  );
  await (await caches.open("skyloft")).addAll([BASE, ...new Set(files)]);
}

// The flight as it was last seen in chase mode, if that is the one asked for.
export function lastKnown() {
  const { flight, asked } = recall("chase") ?? {};
  const { payload, flight: which } = wanted();
  return isChasing() && flight?.payload === payload && asked === which ? flight : null;
}

export function drawChase() {
  const flight = shown();
  const chasing = isChasing();
  document.body.classList.toggle("chasing", chasing);
  show("chase", chasing);
  locate(chasing);
  if (!chasing) {
    return;
  }
  byId("close-chase").href = link({ view: null });
  fill(byId("targets"), flight?.last && [payload(flight), landing(flight)]);
  drawPosition();
  if (flight && state.flight !== saved) {
    remember("chase", { flight: (saved = state.flight), asked: wanted().flight });
  }
  if (flight && !prepared && navigator.serviceWorker) {
    prepared = true;
    prepareForOffline().catch(console.warn);
  }
}

onClick("[data-position]", ({ dataset }) => copy(dataset.position, "Position"));

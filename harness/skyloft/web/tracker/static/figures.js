// The chosen flight's heading and figures.
import { byId, element, fill, icon, say, show } from "./dom.js";
import * as format from "./format.js";
import { colourOf, phaseOf } from "./payloads.js";
import { isChasing, link, shown, state, wanted } from "./state.js";

export const EVENTS = { launch: "Lift-off", burst: "Burst", landing: "Landing" };

export function figure(name, value, note) {
  const notes = note ? [element("dd", { class: "note" }, note)] : [];
  return element("div", {}, element("dt", {}, name), element("dd", {}, value), notes);
}

function notice(flight) {
  if (!state.flight || state.flight.sketch) {
    return state.trouble && state.trouble !== "Connecting" ? "Not loaded yet. Trying again…" : "";
  }
  if (!flight) {
    return `${format.capital(state.flight.missing)}.`;
  }
  if (!flight.noFix) {
    return "";
  }
  const fix = flight.last && `Its last position is from ${format.moment(flight.last.time)}.`;
  return `Heard, but with no GPS fix. ${fix ?? "It has not sent a position."}`;
}

function about(flight) {
  if (state.at !== null) {
    return `Replay of ${format.moment(state.at)}`;
  }
  return flight.current ? `Heard ${format.ago(flight.heard)}` : format.moment(flight.since);
}

function drawHeading(flight) {
  const payload = state.flight?.payload ?? wanted().payload;
  show("heading", payload);
  fill(byId("name"), flight?.name ?? payload);
  say("phase", flight && phaseOf(flight));
  const parts = flight
    ? [flight.name && payload, about(flight)]
    : [!state.flight?.missing && "Loading…"];
  fill(byId("about"), parts.filter(Boolean).join(" · "));
  say("notice", notice(flight));
  document.title = payload ? `${flight?.name ?? payload} · skyloft` : "skyloft";
  document.body.style.setProperty("--colour", flight ? colourOf(payload) : "var(--accent)");
}

function figures({ last, rate, speed, heading, highest, distance }) {
  const towards = speed > 0.5 && heading !== null ? ` ${format.direction(heading)}` : "";
  return [
    figure("Altitude", format.height(last.altitude)),
    figure("Ascent rate", format.rate(rate)),
    figure("Speed", format.speed(speed) + towards),
    figure("Highest", format.height(highest)),
    figure("Travelled", format.distance(distance)),
    figure("Position", format.position(last)),
  ];
}

function prediction({ prediction: landing, why, flying }) {
  if (!landing) {
    return flying && why && element("p", { class: "quiet" }, `${format.capital(why)}.`);
  }
  const { time, radius, burst } = landing;
  const left =
    state.at !== null || state.flight.current ? format.due(time, state.at ?? undefined) : "";
  const lines = [
    `Within ${format.distance(radius)} of ${format.position(landing)}`,
    burst && `If it bursts at ${format.height(burst.altitude)}, at ${format.clock(burst.time)}`,
  ];
  return element(
    "div",
    { class: "forecast" },
    icon("target"),
    element("b", {}, `Lands at ${format.clock(time)} ${format.zone()}`),
    element("b", { class: "left" }, left),
    lines.filter(Boolean).map((line) => element("small", {}, line))
  );
}

function events(flight) {
  return Object.entries(EVENTS).map(([event, name]) => {
    const place = flight[event];
    const time = place ? format.seconds(place.time) : format.UNKNOWN;
    const note = place && format.height(place.altitude);
    return figure([icon(event), name], time, note);
  });
}

export function drawFigures() {
  const flight = shown();
  const chasing = isChasing();
  drawHeading(flight);
  show("flight", flight?.last && !chasing);
  show("actions", (flight || state.flight?.missing) && !chasing);
  show("open-chase", flight?.last);
  show("copy-link", flight);
  show("open-admin", state.hello?.account.admin);
  byId("open-chase").href = link({ view: "chase" });
  fill(byId("figures"), flight?.last && figures(flight));
  fill(byId("prediction"), flight && prediction(flight));
  fill(byId("events"), flight?.last && events(flight));
}

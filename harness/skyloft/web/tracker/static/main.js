// Ties the address, the live events and the panels together.
import * as api from "./api.js";
import { byId } from "./dom.js";
import { Flight, insert } from "./flight.js";
import { followTrack, setUpMap } from "./map.js";
import * as panels from "./panels.js";

// A sentence further than this from the flight may belong to another, which the server decides.
const NEAR = 30 * 60000;
const TAIL = 8;

let payloads = null;
let flights = [];
let flight = null;
// Events that arrive during a load wait here, and are applied after it.
let waiting = null;
let loads = 0;
let reloadTimer = null;

const wanted = (name) => new URLSearchParams(location.search).get(name);
const distance = ({ start, end }, time) => Math.max(start - time, time - end, 0);

function tick() {
  if (payloads) {
    panels.showPayloads(payloads, flight?.payload);
  }
  if (flight) {
    panels.showFigures(flight, payloads.get(flight.payload));
  }
}

function show() {
  tick();
  return flight && panels.showFlight(flight);
}

// A link names any moment of its flight, so it holds when earlier points arrive later.
function wantedFlight() {
  const time = Date.parse(wanted("flight"));
  const gaps = flights.map((candidate) => distance(candidate, time));
  return Number.isNaN(time) ? flights.length - 1 : gaps.indexOf(Math.min(...gaps));
}

async function fetchAll(isCurrent) {
  const answer = await api.get("payloads");
  if (!payloads) {
    setUpMap(answer.tiles);
  }
  // The latest heard comes first, and the order then holds still so that a tap finds its card.
  const [latest] = answer.payloads.sort((a, b) => b.tail.at(-1)[0] - a.tail.at(-1)[0]);
  payloads = new Map([
    ...(payloads ?? []),
    ...answer.payloads.map(({ name, tail }) => [name, tail]),
  ]);
  const payload = wanted("payload") ?? flight?.payload ?? latest?.name;
  const found = payload ? await api.get("flights", { payload }) : [];
  if (!isCurrent()) {
    return;
  }
  flights = found;
  const index = wantedFlight();
  panels.showHeading(payload ?? "Tracker", flights, index);
  panels.showProblem(index < 0 && payload ? `${payload} has not sent a position yet.` : "");
  if (index < 0) {
    flight = null;
    tick();
    return;
  }
  const next = new Flight(payload, flights[index]);
  // A flight that is on show already stays until its replacement is whole.
  const replacing = flight?.payload === payload && distance(flight, next.start) === 0;
  const use = () => {
    flight = next;
    return show();
  };
  await next.load(
    flight?.field,
    () => isCurrent() && !replacing && next.points.length > 0 && use()
  );
  if (isCurrent() && replacing) {
    await use();
  }
}

async function load() {
  const mine = ++loads;
  clearTimeout(reloadTimer);
  reloadTimer = null;
  waiting ??= [];
  try {
    await fetchAll(() => mine === loads);
  } catch (error) {
    panels.showProblem(`Could not load the flight: ${error.message}`);
    reloadSoon(3000);
    return;
  }
  if (mine === loads) {
    const events = waiting;
    waiting = null;
    events.forEach(onEvent);
  }
}

function reloadSoon(delay) {
  reloadTimer ??= setTimeout(load, delay);
}

function addSentence(sentence) {
  const tail = payloads.get(sentence.payload) ?? [];
  insert(tail, sentence.point);
  payloads.set(sentence.payload, tail.slice(-TAIL));
  if (!flight) {
    return (wanted("payload") ?? sentence.payload) === sentence.payload && reloadSoon(0);
  }
  if (sentence.payload !== flight.payload) {
    return;
  }
  const [time] = sentence.point;
  const other = flights.find((candidate) => distance(candidate, time) <= NEAR);
  if (distance(flight, time) <= NEAR) {
    return flight.add(sentence) || reloadSoon(10000);
  }
  return other ? (other.end = Math.max(other.end, time)) : reloadSoon(0);
}

function onEvent(event) {
  if (waiting && (event.state === "live" || event.state === "load")) {
    waiting.push(event);
  } else if (event.state === "load") {
    load();
  } else if (event.sentences?.length || event.listeners?.length) {
    event.sentences.forEach(addSentence);
    if (flight && Date.now() - flight.end < 12 * NEAR) {
      event.listeners.forEach((listener) => flight.addListener(listener));
    }
    show();
  }
}

function go(address) {
  history.pushState(null, "", new URL(address).search);
  followTrack();
  load();
}

byId("payloads").onclick = (event) => {
  const link = event.target.closest("a");
  if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    go(link.href);
  }
};
byId("flights").onchange = ({ target }) =>
  go(api.address("", { payload: flight.payload, flight: target.value }));
byId("fields").onchange = ({ target }) => flight.chart(target.value).then(show);
window.onpopstate = () => {
  followTrack();
  load();
};
setInterval(tick, 1000);
api.listen((event) => {
  panels.showConnection(event.state);
  onEvent(event);
});

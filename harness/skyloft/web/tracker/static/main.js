// Ties the address, the connection and the parts of the page together.
import { leave, loginInAddress } from "./account.js";
import "./admin.js";
import { drawCharts } from "./charts.js";
import { drawChase, lastKnown } from "./chase.js";
import { byId, copy, fill, onClick, show } from "./dom.js";
import { drawFigures } from "./figures.js";
import { setClock } from "./format.js";
import { drawLists } from "./lists.js";
import { drawMap, resetCamera } from "./map.js";
import { drawPayloads } from "./payloads.js";
import { drawReplay, endReplay } from "./replay.js";
import { BASE } from "./requests.js";
import "./settings.js";
import { go, link, state, wanted } from "./state.js";
import { watch } from "./stream.js";

const SIGNED_OUT =
  "You have been signed out. Your account may have been removed, or its password changed.";
let asked = null;
let stopWatching = () => {};

function drawConnection() {
  fill(byId("connection"), state.trouble ?? "Live");
  byId("connection").className = { Connecting: "waiting", null: "live" }[state.trouble] ?? "lost";
}

function drawEmpty() {
  const sample = !wanted().payload && state.scene?.sample;
  show("empty", sample);
  fill(byId("sample"), sample && `curl ${BASE}messages -d '${JSON.stringify(sample)}'`);
}

// The parts that show an age or a time left.
function tick() {
  drawPayloads();
  drawFigures();
  drawChase();
}

function draw() {
  drawConnection();
  drawEmpty();
  tick();
  drawLists();
  drawReplay();
  drawCharts();
  drawMap();
}

function onValues({ pulse, ...values }) {
  if (state.hello?.account.name && values.hello && !values.hello.account.name) {
    return leave(SIGNED_OUT);
  }
  const fresh = Object.keys(values).some((name) => values[name] !== state[name]);
  if (values.flight && values.flight.address !== state.flight?.address) {
    endReplay();
  }
  Object.assign(state, values);
  if (state.field?.payload !== state.flight?.payload) {
    state.field = null;
  }
  if (pulse) {
    setClock(pulse.now);
    state.trouble =
      pulse.trouble ??
      (values.flight || (values.scene?.first === null && !asked.payload) ? null : "Connecting");
  }
  (fresh ? draw : drawConnection)();
}

function onLost(error) {
  if ([401, 403].includes(error?.status)) {
    stopWatching();
    return leave(SIGNED_OUT);
  }
  // A stream that just ended is made again at once, and that says what is wrong.
  state.trouble = error?.status === 503 ? "Unavailable" : error ? "Connection lost" : "Connecting";
  draw();
}

function showMore(more) {
  byId("handle").ariaExpanded = document.body.classList.toggle("expanded", more);
}

// Whatever the address no longer asks for goes at once, so nothing stands under a wrong name.
function navigate() {
  const { view, ...query } = wanted();
  const before = asked;
  asked = { ...query, view };
  const differs = (...names) => names.some((name) => asked[name] !== before?.[name]);
  const named = !before?.payload && query.payload && query.payload === state.flight?.payload;
  const otherFlight = differs("flight") || (differs("payload") && !named);
  if (otherFlight) {
    state.flight = lastKnown();
  }
  if (otherFlight || differs("view")) {
    endReplay();
    resetCamera();
    showMore(false);
    byId("scroller").scrollTop = 0;
  }
  if (differs("payload", "flight", "field")) {
    state.field = null;
    state.trouble ??= "Connecting";
    stopWatching();
    stopWatching = watch(query, onValues, onLost);
  }
  draw();
}

onClick("a[data-go]", (target) => {
  target.closest("dialog")?.close();
  go(target.href.replace(/\?$/, ""));
});
byId("handle").onclick = () => showMore();
byId("copy-link").onclick = () =>
  copy(link({ flight: state.flight.address, field: state.field?.name || null }), "Link");
addEventListener("popstate", navigate);
addEventListener("state", draw);
addEventListener("preferences", draw);
setInterval(tick, 1000);

if (loginInAddress()) {
  location.replace(new URL(`sign-in${location.search}`, document.baseURI));
} else {
  navigate();
}

// The map. It is a plain Plotly chart with a graticule, so it needs neither tiles nor WebGL.
import { byId, plotlyReady, plotlyText } from "./dom.js";
import * as format from "./format.js";
import * as mercator from "./mercator.js";

const CONFIG = { displayModeBar: false, scrollZoom: true, doubleClick: false, showTips: false };
const AXIS = {
  zeroline: false,
  ticklabelposition: "inside",
  gridcolor: "#14273d1c",
  tickfont: { size: 11, color: "#5b6b7d" },
};

let traces = [];
// The middle of the map and its degrees a pixel. Null while it follows the track.
let chosenView = null;
let view = null;
let tiles = { url: "", on: false };

function markers(name, places, symbol, color, size, textposition) {
  return {
    name,
    textposition,
    mode: "markers+text",
    hoverinfo: "text",
    textfont: { size: 12, color },
    x: places.map((place) => place.x),
    y: places.map((place) => place.y),
    text: places.map((place) => plotlyText(place.label)),
    hovertext: places.map((place) => place.lines.filter(Boolean).map(plotlyText).join("<br>")),
    marker: { symbol, color, size, line: { color: "#fff", width: 1.5 } },
  };
}

export function showOnMap(flight) {
  const { points } = flight;
  let previous = points[0][2];
  const x = points.map((point) => (previous = mercator.toX(point[2], previous)));
  const y = points.map((point) => mercator.toY(point[1]));
  const about = (point) => [
    `${format.clock(point[0])} UTC`,
    format.metres(point[3]),
    format.place(point),
  ];
  const at = (index, label) => [{ x: x[index], y: y[index], label, lines: about(points[index]) }];
  const stations = (chase) =>
    flight.audience
      .filter((listener) => listener.latitude !== null && listener.chase === chase)
      .map(({ callsign, latitude, longitude, info }) => ({
        x: mercator.toX(longitude, x.at(-1)),
        y: mercator.toY(latitude),
        label: callsign.slice(0, 24),
        lines: [callsign, format.details(info).slice(0, 120)],
      }));
  const line = { color: "#e65a1e", width: 3 };
  traces = [
    {
      name: "track",
      x,
      y,
      line,
      mode: "lines",
      hoverinfo: "text",
      hovertext: points.map((p) => about(p).join("<br>")),
    },
    markers("listeners", stations(false), "triangle-up", "#1b5fa8", 13, "bottom center"),
    markers("chase cars", stations(true), "square", "#7a3fb0", 11, "bottom center"),
    markers(
      "launch",
      points.length > 1 ? at(0, "Launch") : [],
      "circle",
      "#1d8a4e",
      12,
      "top center"
    ),
    markers(
      "burst",
      flight.hasBurst ? at(points.indexOf(flight.peak), "Burst") : [],
      "star",
      "#b3261e",
      17,
      "top center"
    ),
    markers("latest", at(points.length - 1, "Latest"), "circle", "#14273d", 15, "top center"),
  ];
  return draw();
}

// The track, and the listeners who are no further from its middle than it is long.
function fit(width, height) {
  const around = (places) => {
    const span = (axis) =>
      places.reduce(
        ([low, high], p) => [Math.min(low, p[axis]), Math.max(high, p[axis])],
        [Infinity, -Infinity]
      );
    const [[west, east], [south, north]] = [span(0), span(1)];
    return { x: (west + east) / 2, y: (south + north) / 2, across: east - west, up: north - south };
  };
  const [track, ...others] = traces.map((trace) => trace.x.map((x, i) => [x, trace.y[i]]));
  const alone = around(track);
  const isNear = ([x, y]) =>
    Math.hypot(x - alone.x, y - alone.y) <= Math.hypot(alone.across, alone.up);
  const { x, y, across, up } = around(track.concat(others.flat().filter(isNear)));
  return { x, y, scale: Math.max(across / (width * 0.72), up / (height * 0.68), 0.00005) };
}

// The bare track, until Plotly is there.
async function outline(width, height) {
  const { x, y, scale } = fit(width, height);
  const pixel = (east, i) =>
    `${(east - x) / scale + width / 2},${(y - traces[0].y[i]) / scale + height / 2}`;
  byId("outline").firstChild.setAttribute("points", traces[0].x.map(pixel).join(" "));
  await plotlyReady();
  byId("outline")?.remove();
}

async function draw() {
  const map = byId("map");
  const { clientWidth: width, clientHeight: height } = map;
  if (!traces.length || !width) {
    return;
  }
  if (byId("outline")) {
    await outline(width, height);
  }
  view = chosenView ?? fit(width, height);
  const across = [view.x - (view.scale * width) / 2, view.x + (view.scale * width) / 2];
  const up = [view.y - (view.scale * height) / 2, view.y + (view.scale * height) / 2];
  const isNew = !map.data;
  const layout = {
    width,
    height,
    showlegend: false,
    dragmode: "pan",
    hovermode: "closest",
    margin: { l: 0, r: 0, t: 0, b: 0 },
    paper_bgcolor: "#0000",
    plot_bgcolor: "#0000",
    font: { family: "system-ui, sans-serif" },
    xaxis: { ...AXIS, range: across, tickangle: 0, ...mercator.meridians(across, width) },
    yaxis: { ...AXIS, range: up, ...mercator.parallels(up, height) },
    images: tiles.on ? mercator.tiles(tiles.url, across, up, view.scale) : [],
  };
  const bar = mercator.scaleBar(view.y, view.scale);
  byId("scale").textContent = bar.text;
  byId("scale").style.width = `${bar.pixels}px`;
  byId("tiles").setAttribute("aria-pressed", tiles.on);
  byId("credit").hidden = !(tiles.on && tiles.url.includes("openstreetmap"));
  const drawn = window.Plotly.react(map, traces, layout, CONFIG);
  if (isNew) {
    map.on("plotly_relayout", () => {
      const [[west, east], [south, north]] = [map.layout.xaxis.range, map.layout.yaxis.range];
      choose((west + east) / 2, (south + north) / 2, (east - west) / map.clientWidth);
    });
  }
  await drawn;
}

function choose(x, y, scale) {
  chosenView = {
    x,
    y: Math.max(-170, Math.min(170, y)),
    scale: Math.max(0.000002, Math.min(2, scale)),
  };
  draw();
}

const zoom = (factor) => view && choose(view.x, view.y, view.scale / factor);

export function followTrack() {
  chosenView = null;
}

// Plotly's charts know only one finger.
function allowPinch(map) {
  let last = 0;
  const pinch = (event) => {
    const [a, b] = event.touches;
    const distance = b ? Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) : 0;
    if (b) {
      event.stopPropagation();
    }
    if (distance && last) {
      zoom(distance / last);
    }
    last = distance;
  };
  ["touchstart", "touchmove"].forEach((type) =>
    map.addEventListener(type, pinch, { capture: true })
  );
}

export function setUpMap(offered) {
  tiles = { url: offered.url, on: JSON.parse(localStorage.getItem("tiles")) ?? offered.on };
  byId("zoom-in").onclick = () => zoom(2);
  byId("zoom-out").onclick = () => zoom(0.5);
  byId("fit").onclick = () => {
    followTrack();
    draw();
  };
  byId("tiles").onclick = () => {
    tiles.on = !tiles.on;
    localStorage.setItem("tiles", tiles.on);
    draw();
  };
  allowPinch(byId("map"));
  window.addEventListener("resize", draw);
}

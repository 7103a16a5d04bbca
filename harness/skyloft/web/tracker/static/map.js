// The map: where it looks, and its cursor.
import { addBasemap } from "./basemap.js";
import { followCursor, moveCursor } from "./charts.js";
import { byId } from "./dom.js";
import { drawLabels } from "./labels.js";
import { overlay } from "./overlay.js";
import { preferences } from "./preferences.js";
import { drawShapes, radiusOf } from "./shapes.js";
import { isChasing, state, wanted } from "./state.js";
import { drawStreets } from "./streets.js";

// Pixels: the margin that fitting leaves, and how near the track the pointer moves the cursor.
const MARGIN = 44;
const REACH = 24;
const CLOSEST_FIT = 13;

const map = L.map("map", { zoomControl: false, zoomSnap: 0.25, minZoom: 1, maxZoom: 19 });
const cursor = L.circleMarker([0, 0], { radius: 7, className: "cursor", pane: "cursor" });
let scale = null;
let shapes = [];
// "fit" keeps everything in view, "follow" keeps the payload in the middle, and "free" is still.
let camera = "fit";
let mustFit = true;
let steering = false;
let labelling = null;

const chosen = (style) => shapes.find((shape) => shape.chosen && shape.style === style);

function clearPart() {
  const { left, top, right, bottom } = byId("clear").getBoundingClientRect();
  return L.bounds([left, top], [right, bottom]);
}

function relabel() {
  labelling ??= requestAnimationFrame(() => {
    labelling = null;
    const marks = shapes.filter((shape) => shape.at && !("circle" in shape));
    marks.sort((a, b) => (a.rank ?? 5) - (b.rank ?? 5));
    drawLabels(
      map,
      marks.map((mark) => ({ ...mark, radius: radiusOf(mark) })),
      shapes.filter((shape) => shape.chosen && shape.line && shape.style !== "casing"),
      clearPart()
    );
  });
}

// A chase needs only what lies ahead, and the front page shows every payload.
function worthSeeing() {
  const ahead = ({ style, chosen }) =>
    style === "own" || (chosen && ["payload", "forecast", "landing-circle"].includes(style));
  const flown = (shape) => (wanted().payload ? shape.chosen : shape.payload);
  const points = shapes.filter(isChasing() ? ahead : flown).flatMap((shape) => {
    const box = "circle" in shape && L.latLng(shape.at).toBounds(shape.circle * 2);
    return box ? [box.getNorthEast(), box.getSouthWest()] : (shape.line ?? [shape.at]);
  });
  return L.latLngBounds(points);
}

function fit(bounds, clear) {
  const corners = [bounds.getNorthWest(), bounds.getSouthEast()];
  const now = L.bounds(corners.map((corner) => map.latLngToContainerPoint(corner)));
  const [size, room] = [now.getSize(), clear.getSize()];
  const lost = !clear.contains(now);
  const tiny = size.x < room.x / 3 && size.y < room.y / 3 && map.getZoom() < CLOSEST_FIT;
  if (mustFit || lost || (tiny && state.at === null)) {
    map.fitBounds(bounds, {
      paddingTopLeft: clear.min.add([MARGIN, MARGIN]),
      paddingBottomRight: map.getSize().subtract(clear.max).add([MARGIN, MARGIN]),
      maxZoom: CLOSEST_FIT,
      animate: false,
    });
  }
}

function aim() {
  const [bounds, payload, clear] = [worthSeeing(), chosen("payload"), clearPart()];
  steering = true;
  if (camera === "follow" && payload) {
    map.panBy(map.latLngToContainerPoint(payload.at).subtract(clear.getCenter()), {
      animate: false,
    });
  } else if (camera === "fit" && bounds.isValid()) {
    fit(bounds, clear);
    mustFit = !state.flight || !state.scene;
  }
  steering = false;
}

function setCamera(mode) {
  camera = mode;
  mustFit = true;
  byId("follow").ariaPressed = mode === "follow";
}

export const resetCamera = () => setCamera(camera === "follow" ? "follow" : "fit");

function drawScale() {
  const metric = preferences.units === "metres";
  scale?.remove();
  scale = L.control.scale({ position: "bottomright", metric, imperial: !metric }).addTo(map);
}

export function drawMap() {
  shapes = overlay();
  aim();
  drawShapes(map, shapes);
  relabel();
  // Until there is something to look at, no tiles are fetched for a view that will not last.
  if (state.scene || state.flight) {
    if (!map.getPane("outlines") && (state.flight || !Object.keys(state.scene.payloads).length)) {
      addBasemap(map, relabel);
    }
    drawStreets(map);
  }
}

function showCursor(time) {
  const point = time !== null && chosen("track")?.line.find((candidate) => candidate.time >= time);
  if (point) {
    cursor.setLatLng(point).addTo(map);
  } else {
    cursor.remove();
  }
}

function pointAt({ containerPoint }) {
  let nearest = { distance: REACH, time: null };
  for (const point of chosen("track")?.line ?? []) {
    const distance = map.latLngToContainerPoint(point).distanceTo(containerPoint);
    nearest = distance < nearest.distance ? { distance, time: point.time } : nearest;
  }
  moveCursor(nearest.time);
}

function press(id, mode) {
  byId(id).onclick = () => {
    setCamera(mode());
    aim();
  };
}

map.setView([30, 0], 2);
map.attributionControl.setPrefix(false);
["towns", "names", "cursor"].forEach((name) =>
  map.createPane(name).classList.add("leaflet-zoom-hide")
);
map.on("moveend", relabel).on("mousemove click", pointAt);
map.on("dragstart", () => setCamera("free"));
map.on(
  "keydown",
  ({ originalEvent }) => originalEvent.key.startsWith("Arrow") && setCamera("free")
);
map.on("zoomstart", () => !steering && camera === "fit" && setCamera("free"));
map.on("zoomend", () => !steering && aim());
press("fit", () => "fit");
press("follow", () => (camera === "follow" ? "free" : "follow"));
byId("zoom-in").onclick = () => map.setZoomAround(clearPart().getCenter(), map.getZoom() + 1);
byId("zoom-out").onclick = () => map.setZoomAround(clearPart().getCenter(), map.getZoom() - 1);
followCursor(showCursor);
drawScale();
addEventListener("preferences", drawScale);
document.fonts.addEventListener("loadingdone", relabel);
new ResizeObserver(() => {
  mustFit = true;
  map.invalidateSize({ pan: false });
  aim();
}).observe(byId("clear"));

// Keeping Leaflet's layers in step with the overlay's descriptions.
import { element, icon } from "./dom.js";
import { address } from "./requests.js";
import { go, wanted } from "./state.js";

// Each style of mark: its radius in pixels, and how high it lies.
const MARKS = {
  payload: [17, 4000],
  own: [8, 5000],
  car: [13, 3000],
  expected: [11, 2000],
  event: [11, 1000],
  station: [10, 0],
};
const layers = new Map();

export const radiusOf = (mark) => MARKS[mark.style][0];

function marker({ at, style, symbol, payload, chosen }) {
  const [radius, height] = MARKS[style];
  const html = element("span", {}, symbol && icon(symbol));
  const badge = L.divIcon({ html, className: `mark ${style}`, iconSize: [radius * 2, radius * 2] });
  // The list of payloads is the keyboard's way to choose one.
  const made = L.marker(at, {
    icon: badge,
    keyboard: false,
    zIndexOffset: height + (chosen ? 500 : 0),
  });
  return payload && !chosen
    ? made.on("click", () => go(address("", { payload, view: wanted().view })))
    : made;
}

function create(shape) {
  const options = { className: shape.style, interactive: false };
  if (shape.line) {
    return L.polyline([], options);
  }
  return "circle" in shape
    ? L.circle(shape.at, { ...options, radius: shape.circle })
    : marker(shape);
}

function update(layer, shape) {
  const node = layer.getElement();
  node.style.setProperty("--colour", shape.colour ?? "var(--ink)");
  node.classList.toggle("chosen", Boolean(shape.chosen));
  if (shape.line) {
    layer.setLatLngs(shape.line);
  } else if ("circle" in shape) {
    layer.setLatLng(shape.at).setRadius(shape.circle);
  } else {
    layer.setLatLng(shape.at);
    node.title = shape.title ?? shape.text;
  }
}

export function drawShapes(map, shapes) {
  const fresh = new Map(
    shapes.map((shape) => [[shape.key, shape.symbol, shape.chosen].join(), shape])
  );
  for (const [key, layer] of layers) {
    if (!fresh.has(key)) {
      layer.remove();
      layers.delete(key);
    }
  }
  for (const [key, shape] of fresh) {
    if (!layers.has(key)) {
      layers.set(key, create(shape).addTo(map));
    }
    update(layers.get(key), shape);
  }
}

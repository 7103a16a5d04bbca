// Streets, over the offline map, which shows through wherever they are missing.
import { byId, element, toast } from "./dom.js";
import { isDark, prefer, preferences } from "./preferences.js";
import { BASE } from "./requests.js";
import { state } from "./state.js";

// What the common schemas of vector tiles call their layers.
const LAYERS = {
  water: ["water", "water_polygons", "ocean"],
  buildings: ["building", "buildings"],
  roads: ["transportation", "streets", "roads", "road"],
  places: ["place", "place_labels", "places"],
  roadNames: ["transportation_name", "street_labels", "roads"],
};
let layer = null;
let drawn = null;
let library = null;

const isOn = () => preferences.streets ?? state.hello?.streets.on ?? false;

// A file's credit is HTML from whoever made it, of which only the words are kept.
function credit(html) {
  const words = new DOMParser().parseFromString(html, "text/html").body.textContent;
  const href = words.includes("OpenStreetMap") && "https://www.openstreetmap.org/copyright";
  return element("a", { href }, words).outerHTML;
}

function vectorRules() {
  const [water, building, road, ink, halo] = isDark()
    ? ["#0b1626", "#2b3a52", "#5b6c88", "#c5d0e2", "#182437"]
    : ["#c5dbee", "#e0dbd0", "#b0a794", "#3c4656", "#f7f5ef"];
  const rules = (kind, symbolizer, filter) =>
    LAYERS[kind].map((dataLayer) => ({ dataLayer, symbolizer, filter }));
  const areas = (kind, fill) =>
    rules(kind, new protomapsL.PolygonSymbolizer({ fill }), (zoom, shape) => shape.geomType === 3);
  const width = (zoom) => Math.max(0.6, (zoom - 11) * 0.8);
  const text = { fill: ink, stroke: halo, width: 2, font: "500 12px Inter, sans-serif" };
  return {
    backgroundColor: halo,
    paintRules: [
      ...areas("water", water),
      ...areas("buildings", building),
      ...rules("roads", new protomapsL.LineSymbolizer({ color: road, width })),
    ],
    labelRules: [
      ...rules("places", new protomapsL.CenteredTextSymbolizer(text)),
      ...rules("roadNames", new protomapsL.LineLabelSymbolizer(text), (zoom) => zoom >= 14),
    ],
  };
}

async function makeLayer({ url, zooms: [minZoom, highest], credit: html, vector, edges }) {
  const bounds = edges && L.latLngBounds([edges[1], edges[0]], [edges[3], edges[2]]);
  const common = { minZoom, maxZoom: 19, bounds, attribution: credit(html) };
  if (!vector) {
    return L.tileLayer(url, { ...common, maxNativeZoom: highest, className: "pictures" });
  }
  await (library ??= new Promise((onload, onerror) => {
    const script = element("script", { src: "static/vendor/protomaps-leaflet.js" });
    document.head.append(Object.assign(script, { onload, onerror }));
  }));
  const source = { url: BASE + url, maxDataZoom: highest, minZoom: minZoom + 1 };
  return protomapsL.leafletLayer({ ...common, ...source, ...vectorRules() });
}

export async function drawStreets(map) {
  const look = isOn() && state.hello && JSON.stringify([state.hello.streets, isDark()]);
  byId("streets").ariaPressed = isOn();
  if (look === drawn) {
    return;
  }
  drawn = look;
  layer?.remove();
  const made = look && (await makeLayer(state.hello.streets).catch(() => (library = null)));
  if (made && look === drawn) {
    layer?.remove();
    layer = made.addTo(map);
    layer.once("tileerror", () => toast("Some streets could not be fetched."));
  }
}

byId("streets").onclick = () => prefer({ streets: !isOn() });

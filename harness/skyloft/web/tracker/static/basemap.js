// The map that needs no internet: coasts, borders and towns, from the tiles of `vendor.mjs`.
import { element, paint } from "./dom.js";
import { address, request } from "./requests.js";

const EXTENT = 8192;
const CREDIT = "Natural Earth · GeoNames (CC BY)";
const RETRY = 5000;
// The map's zoom from which each zoom of the tiles is used.
const LEVELS = [
  [9, 7],
  [7, 5],
  [4, 3],
  [0, 0],
];
const cells = new Map();

const levelAt = (zoom) => LEVELS.find(([from]) => zoom >= from)[1];

function outline(lines) {
  const path = new Path2D();
  for (const steps of lines) {
    let [x, y] = steps;
    path.moveTo(x, y);
    for (let n = 2; n < steps.length; n += 2) {
      path.lineTo((x += steps[n]), (y += steps[n + 1]));
    }
  }
  return path;
}

async function fetchCell(key) {
  const response = await request(address(`tiles/world/${key}`), { priority: "low" });
  const {
    land = [],
    borders = [],
    towns = [],
  } = response.status === 200 ? await response.json() : {};
  return { land: outline(land), borders: outline(borders), towns };
}

// A cell is one of the gateway's tiles, which covers several of the map's.
function cellAt(level, x, y) {
  const side = 2 ** level;
  const key = `${level}/${((x % side) + side) % side}/${y}`;
  if (!cells.has(key)) {
    const cell = {};
    const load = () =>
      fetchCell(key).then(
        (content) => Object.assign(cell, content),
        () => new Promise((resume) => setTimeout(resume, RETRY)).then(load)
      );
    cells.set(key, Object.assign(cell, { loaded: load() }));
  }
  return cells.get(key);
}

const Outlines = L.GridLayer.extend({
  createTile({ x, y, z }, done) {
    const size = Math.round(256 * devicePixelRatio);
    const canvas = element("canvas", { width: size, height: size });
    const across = 2 ** (z - levelAt(z));
    const cell = cellAt(levelAt(z), Math.floor(x / across), Math.floor(y / across));
    cell.loaded.then(() => {
      const pen = canvas.getContext("2d");
      const scale = (size * across) / EXTENT;
      pen.setTransform(scale, 0, 0, scale, -(x % across) * size, -(y % across) * size);
      const { land, coast, border } = this.colours;
      const lineWidth = devicePixelRatio / scale;
      Object.assign(pen, { fillStyle: land, strokeStyle: coast, lineWidth, lineJoin: "round" });
      pen.fill(cell.land);
      pen.stroke(cell.land);
      pen.strokeStyle = border;
      pen.stroke(cell.borders);
      done(null, canvas);
    });
    return canvas;
  },

  recolour() {
    const names = ["land", "coast", "border"];
    this.colours = Object.fromEntries(names.map((name) => [name, paint(`var(--${name})`)]));
    return this;
  },
});

export function addBasemap(map, onLoad) {
  const pane = map.createPane("outlines");
  const layer = new Outlines({ pane, attribution: CREDIT, maxZoom: 19 }).recolour();
  layer.on("tileload", onLoad).addTo(map);
  // Not `redraw`, which asks for tiles at a zoom that is no whole number.
  addEventListener("preferences", () => layer.remove().recolour().addTo(map));
}

// The towns in view, the largest first, each at its point of the map's container.
export function townsInView(map) {
  const level = levelAt(Math.round(map.getZoom()));
  const side = 256 * 2 ** (map.getZoom() - level);
  const view = map.getPixelBounds();
  const towns = [];
  for (let x = Math.floor(view.min.x / side); x * side < view.max.x; x++) {
    for (let y = Math.max(0, Math.floor(view.min.y / side)); y * side < view.max.y; y++) {
      const found = y < 2 ** level ? (cellAt(level, x, y).towns ?? []) : [];
      found.forEach(([text, across, down, size], rank) => {
        const point = L.point(x + across / EXTENT, y + down / EXTENT).multiplyBy(side);
        if (view.contains(point)) {
          towns.push({
            key: `${x} ${y} ${rank}`,
            text,
            size,
            rank,
            point: point.subtract(view.min),
          });
        }
      });
    }
  }
  return towns.sort((a, b) => b.size - a.size || a.rank - b.rank);
}

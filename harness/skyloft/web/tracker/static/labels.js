// Names on the map. The most important are placed first, and one that has no room is left out.
import { townsInView } from "./basemap.js";
import { element, fill } from "./dom.js";

// As map.css has them: each kind's font, height and padding.
const KINDS = {
  payload: { font: "650 13px", height: 24, padding: 18 },
  note: { font: "550 11.5px", height: 20, padding: 14 },
  listener: { font: "550 11px", height: 16, padding: 4 },
  city: { font: "550 12.5px", height: 16, padding: 2 },
  town: { font: "400 11.5px", height: 16, padding: 2 },
};
const WIDEST = 220;
// Towns keep this much clear around them, so that they stay a background.
const TOWN_ROOM = [34, 24];
const TOWNS_TRIED = 1500;
const ruler = element("canvas", {}).getContext("2d");

function sizeOf(text, kind) {
  const { font, height, padding } = KINDS[kind];
  ruler.font = `${font} Inter, sans-serif`;
  return L.point(Math.min(WIDEST, Math.ceil(ruler.measureText(text).width) + padding), height);
}

const around = (point, [x, y]) => L.bounds(point.subtract([x, y]), point.add([x, y]));

// To the right of the point, to its left, above and below.
function candidates(point, { x: width, y: height }, gap) {
  return [
    [gap, -height / 2],
    [-gap - width, -height / 2],
    [-width / 2, -gap - height],
    [-width / 2, gap],
  ].map((offset) => L.bounds(point.add(offset), point.add(offset).add([width, height])));
}

function label(map, { key, text, kind, colour }, box) {
  const { x, y } = map.containerPointToLayerPoint(box.min).round();
  const style = `translate: ${x}px ${y}px; width: ${box.getSize().x}px; --colour: ${colour}`;
  return element("span", { key, class: `label ${kind}`, style }, text);
}

// Of the free places, the best is in the clear, and then hides least of the chosen flight's line.
function placeMarks(map, marks, taken, line, clear) {
  const cost = (box) =>
    (clear.contains(box) ? 0 : 1e6) + line.filter((point) => box.contains(point)).length;
  return marks.map((mark) => {
    const boxes = mark.text
      ? candidates(mark.point, sizeOf(mark.text, mark.kind), mark.radius + 3)
      : [];
    const free = boxes.filter((box) => !taken.some((other) => other.overlaps(box)));
    const [box] = free.sort((a, b) => cost(a) - cost(b));
    return box && taken.push(box) && label(map, mark, box);
  });
}

function placeTowns(map, taken) {
  const towns = townsInView(map).slice(0, TOWNS_TRIED);
  const isFree = (box) => !taken.some((other) => other.overlaps(box));
  return towns.map((town) => {
    const kind = town.size >= Math.max(6, towns[0].size) ? "city" : "town";
    if (!isFree(around(town.point, [5, 8]))) {
      return null;
    }
    const [box] = candidates(town.point, sizeOf(town.text, kind), 6);
    const room = L.bounds(box.min.subtract(TOWN_ROOM), box.max.add(TOWN_ROOM));
    return isFree(box) && taken.push(room) && label(map, { ...town, kind }, box);
  });
}

// `clear` is the part of the map that no panel covers.
export function drawLabels(map, marks, lines, clear) {
  const line = lines.flatMap((shape) => shape.line.map((at) => map.latLngToContainerPoint(at)));
  const view = L.bounds([0, 0], map.getSize());
  const placed = marks
    .map((mark) => ({ ...mark, point: map.latLngToContainerPoint(mark.at) }))
    .filter(({ point }) => view.contains(point));
  const taken = placed.map(({ point, radius }) => around(point, [radius, radius]));
  fill(map.getPane("names"), placeMarks(map, placed, taken, line, clear));
  fill(map.getPane("towns"), placeTowns(map, taken));
}

// What belongs on the map, as plain descriptions: lines, circles and marks, each with a key.
import { EVENTS } from "./figures.js";
import * as format from "./format.js";
import { colourOf, onTheAir, symbolOf } from "./payloads.js";
import { mapped, state } from "./state.js";

// The copy of the world in which a longitude is nearest to another.
const near = (longitude, other) => longitude + 360 * Math.round((other - longitude) / 360);
const place = ({ latitude, longitude }, other) => [latitude, near(longitude, other)];

// Rows of [time, latitude, longitude] as a line that crosses the 180th meridian in one piece.
function unbroken(rows, longitude) {
  return rows.map(([time, y, x]) => Object.assign([y, (longitude = near(x, longitude))], { time }));
}

export function trackOf(flight, middle) {
  const rows = (flight.track ?? flight.path).filter(([time]) => time < flight.last.time);
  rows.push([flight.last.time, flight.last.latitude, flight.last.longitude]);
  return unbroken(rows.reverse(), middle).reverse();
}

function forecast({ prediction }, from, chosen) {
  const path = unbroken(prediction.path, from[1]);
  const at = place(prediction, path.at(-1)[1]);
  const mark = (key, where, symbol, text) => ({
    key,
    at: place(where, at[1]),
    symbol,
    text,
    style: "expected",
    kind: "note",
  });
  const { burst, ifBurstNow, radius, time } = prediction;
  return [
    { key: "forecast", line: path, style: "forecast" },
    { key: "circle", at, circle: radius, style: "landing-circle" },
    { ...mark("lands", prediction, "target", `Lands ${format.clock(time)}`), rank: chosen ? 2 : 4 },
    chosen && burst && mark("bursts", burst, "burst", `Bursts ${format.clock(burst.time)}`),
    chosen && ifBurstNow && mark("now", ifBurstNow, "descending", "If it burst now"),
  ];
}

function events(flight, track, chosen) {
  const marked = Object.keys(EVENTS).filter((event) => flight[event]);
  return marked.map((event) => {
    const { time, altitude } = flight[event];
    const then = track.find((point) => point.time >= time) ?? track.at(-1);
    const detail = event === "burst" ? format.height(altitude) : format.clock(time);
    const title = `${EVENTS[event]} ${detail}`;
    const at = place(flight[event], then[1]);
    return {
      key: event,
      at,
      symbol: event,
      style: "event",
      title,
      text: chosen && title,
      kind: "note",
    };
  });
}

function flightShapes(flight, middle, chosen) {
  const { payload, last } = flight;
  const track = trackOf(flight, middle);
  const at = track.at(-1);
  const text = `${payload} · ${format.height(last.altitude)}`;
  const symbol = symbolOf(flight);
  const shapes = [
    { key: "casing", line: track, style: "casing" },
    { key: "track", line: track, style: "track" },
    ...(flight.prediction ? forecast(flight, at, chosen) : []),
    ...events(flight, track, chosen),
    { key: "payload", at, symbol, text, style: "payload", kind: "payload", rank: chosen ? 0 : 1 },
  ];
  return shapes.filter(Boolean).map((shape) => ({
    ...shape,
    key: `${shape.key} ${payload}`,
    colour: colourOf(payload),
    payload,
    chosen,
  }));
}

function listener(one, symbol, middle) {
  const { callsign: text } = one;
  const rank = symbol === "car" ? 3 : 6;
  const at = place(one, middle);
  return { key: `${symbol} ${text}`, at, symbol, text, style: symbol, kind: "listener", rank };
}

// A flight of the past is shown alone, and one of the present among all that is in the air.
export function overlay() {
  const flight = mapped();
  const present = !flight || (flight.current && state.at === null);
  const others = present ? onTheAir().filter((card) => card.payload !== flight?.payload) : [];
  const flights = [...others, flight].filter((one) => one?.last);
  const middle = flights.at(-1)?.last.longitude ?? 0;
  const placed = flight?.listeners.filter((one) => one.latitude !== null) ?? [];
  const cars = present && state.scene ? state.scene.cars : placed.filter((one) => one.chase);
  const stations = placed.filter((one) => !one.chase);
  const own = state.own && { key: "own", at: place(state.own, middle), title: "You", style: "own" };
  return [
    ...flights.flatMap((one) => flightShapes(one, middle, one === flight)),
    ...stations.map((one) => listener(one, "station", middle)),
    ...cars.map((one) => listener(one, "car", middle)),
    ...(own ? [own] : []),
  ];
}

// The page's lists, figures and tables.
import * as api from "./api.js";
import { showChart } from "./charts.js";
import { byId, element, fill } from "./dom.js";
import * as format from "./format.js";
import { showOnMap } from "./map.js";

const EXPORTS = { csv: "CSV", json: "JSON", geojson: "GeoJSON", kml: "KML", gpx: "GPX" };

export function showConnection(state) {
  const texts = { lost: "Connection lost, retrying", down: "Database unavailable, retrying" };
  byId("connection").textContent = texts[state] ?? "Live";
  byId("connection").className = texts[state] ? "lost" : "live";
}

export function showProblem(text) {
  byId("problem").hidden = !text;
  byId("problem").textContent = text;
}

// `payloads` maps each name to its last few points.
export function showPayloads(payloads, chosen) {
  byId("empty").hidden = payloads.size > 0;
  byId("tracker").hidden = payloads.size === 0;
  if (!payloads.size) {
    const message = {
      type: "RECEIVED_TELEM",
      callsign: "M0XYZ",
      data: { _raw: btoa("$$T,1,12:00:00,51.5,-0.1,100*0035\n") },
    };
    byId("first-upload").textContent = `curl ${api.BASE}messages -d '${JSON.stringify(message)}'`;
  }
  const cards = [...payloads].map(([name, tail]) => {
    const last = tail.at(-1);
    return element(
      "a",
      {
        className: "card",
        href: api.address("", { payload: name }),
        ariaCurrent: String(name === chosen),
      },
      element("strong", {}, name),
      element("span", {}, `${format.metres(last[3])} · ${format.ascent(tail)}`),
      element("small", {}, `${format.place(last)} · ${format.ago(last[0])}`)
    );
  });
  fill("payloads", cards);
}

export function showHeading(payload, flights, index) {
  document.title = `${payload} · skyloft`;
  byId("name").textContent = payload;
  const label = (flight, i) => `Flight ${i + 1}: ${format.dateAndTime(flight.start)}`;
  fill(
    "flights",
    flights.map((flight, i) =>
      element("option", { value: format.iso(flight.start) }, label(flight, i))
    )
  );
  byId("flights").selectedIndex = index;
  ["flights", "share", "downloads", "flight"].forEach((id) => (byId(id).hidden = index < 0));
  if (index >= 0) {
    byId("share").href = api.address("", { payload, flight: format.iso(flights[index].start) });
    const link = ([name, text]) =>
      element(
        "a",
        { href: api.address("export", { payload, flight: index + 1, format: name }) },
        text
      );
    fill("downloads", Object.entries(EXPORTS).map(link));
  }
}

export function showFigures(flight, tail) {
  const last = flight.points.at(-1);
  const figures = {
    Altitude: format.metres(last[3]),
    // The drawn points are thinned, so the payload's very last ones give the better rate.
    "Ascent rate": format.ascent(tail?.at(-1)[0] === last[0] ? tail : flight.points),
    [flight.hasBurst ? "Burst" : "Highest"]: format.metres(flight.peak[3]),
    Position: format.place(last),
    Sentences: format.count(flight.count),
    "Last heard": format.ago(last[0]),
  };
  const card = ([name, value]) =>
    element("div", { className: "card" }, element("dt", {}, name), element("dd", {}, value));
  fill("figures", Object.entries(figures).map(card));
}

function sentenceItem({ point, text, receivers }) {
  return element(
    "li",
    {},
    element("code", {}, text),
    element("small", {}, `${format.clock(point[0])} · heard by ${receivers.join(", ")}`)
  );
}

function listenerRow({ callsign, chase, info, heard }, total) {
  const about = [chase && "chase car", format.details(info)].filter(Boolean).join(" · ");
  return element(
    "tr",
    {},
    element("td", {}, callsign, element("small", {}, about)),
    element("td", { className: "number" }, format.count(heard)),
    element("td", { className: "number" }, `${Math.round((100 * heard) / total)}%`)
  );
}

export async function showFlight(flight) {
  fill("sentences", flight.recent.map(sentenceItem));
  fill(
    "listeners",
    flight.audience.map((listener) => listenerRow(listener, flight.count))
  );
  fill(
    "fields",
    [...flight.fields].sort().map((name) => element("option", { value: name }, name))
  );
  byId("fields").value = flight.field;
  byId("fields").hidden = byId("field").hidden = !flight.fields.size;
  byId("no-fields").hidden = flight.fields.size > 0 || !flight.sentences.size;
  await showOnMap(flight);
  await showChart(
    "altitude",
    flight.points.map((point) => [point[0], point[3]]),
    "#e65a1e"
  );
  if (flight.fields.size) {
    await showChart("field", flight.values, "#1b5fa8");
  }
}

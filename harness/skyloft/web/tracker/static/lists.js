// The chosen flight's listeners, sensors, sentences and downloads.
import { byId, element, fill, icon, onClick, show, toast } from "./dom.js";
import { figure } from "./figures.js";
import * as format from "./format.js";
import { address, request } from "./requests.js";
import { result } from "./search.js";
import { isChasing, shown } from "./state.js";

const DOWNLOADS = { csv: "CSV", kml: "KML", gpx: "GPX", geojson: "GeoJSON" };

function listener({ callsign, receptions, snr, rssi, range, chase }) {
  const levels = [snr !== null && `${format.number(snr, 1)} dB`];
  levels.push(rssi !== null && `${format.number(rssi, 0)} dBm`);
  const signal = levels.filter(Boolean).join(", ") || format.UNKNOWN;
  const cells = [format.number(receptions), signal, format.distance(range)];
  return element(
    "tr",
    { key: callsign },
    element("td", {}, icon(chase ? "car" : "station"), callsign),
    cells.map((text) => element("td", {}, text))
  );
}

function sensor({ name, unit, value }) {
  const text = typeof value === "number" ? format.number(value) : value;
  return figure(name, text === null ? format.UNKNOWN : `${text} ${unit}`);
}

function sentence({ id, time, text, receivers, leftOut }) {
  return element(
    "li",
    { key: id },
    element("code", {}, text),
    element("small", {}, `${format.seconds(time)} · heard by ${receivers.join(", ") || "nobody"}`),
    leftOut && element("small", {}, `Not drawn: ${leftOut}`)
  );
}

function downloads({ payload, address: flight, since }) {
  const part = flight ? { flight } : { since: new Date(since).toISOString() };
  return Object.entries(DOWNLOADS).map(([name, label]) => {
    const href = address("export", { payload, ...part, format: name });
    return element("a", { href, class: "button" }, label);
  });
}

// Fetched here, so that a failure is a message on the page, and half a file is never saved.
async function download(url) {
  const response = await request(url);
  const [, name] = response.headers.get("Content-Disposition").match(/filename="(.*?)"/);
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download: name }).click();
  setTimeout(URL.revokeObjectURL, 60000, href);
}

onClick("#downloads a", ({ href }) =>
  download(href).catch((error) => toast(`The download failed: ${error.message}.`))
);

export function drawLists() {
  const flight = shown();
  show("lists", flight && !isChasing());
  show("sensors-part", flight?.sensors.length);
  show("others-part", flight?.flights.length > 1);
  fill(byId("listeners"), flight?.listeners.map(listener));
  fill(byId("sensors"), flight?.sensors.map(sensor));
  fill(byId("sentences"), flight?.sentences.map(sentence));
  fill(byId("others"), flight?.flights.map(result));
  fill(byId("downloads"), flight && downloads(flight));
}

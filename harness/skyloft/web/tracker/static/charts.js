// Altitude, rate and one sensor field against time, with one cursor between them and the map.
import { byId, element, fill, paint, show } from "./dom.js";
import * as format from "./format.js";
import { colourOf } from "./payloads.js";
import { go, isChasing, link, shown, state, wanted } from "./state.js";

const DAY = 24 * 3600 * 1000;
const FONT = "11px Inter, sans-serif";
let onCursor = () => {};

function axes() {
  const line = { stroke: paint("var(--line)"), width: 1 };
  const common = { stroke: paint("var(--quiet)"), font: FONT, grid: line, ticks: { show: false } };
  const times = (plot, ticks, axis, space, step) =>
    ticks.map(step >= DAY ? format.day : step >= 60000 ? format.clock : format.seconds);
  const width = (plot, labels) => 14 + 6.5 * Math.max(2, ...(labels ?? []).map((l) => l.length));
  const numbers = (plot, ticks) => ticks.map((tick) => format.number(tick));
  return [
    { ...common, size: 24, space: 64, values: times, grid: { show: false } },
    { ...common, size: width, space: 26, values: numbers },
  ];
}

// Veils the part of a chart that a replay has not reached.
function veil(plot) {
  if (state.at !== null) {
    const { left, top, width, height } = plot.bbox;
    const x = Math.max(left, plot.valToPos(state.at, "x", true));
    plot.ctx.save();
    Object.assign(plot.ctx, { fillStyle: paint("var(--surface)"), globalAlpha: 0.72 });
    plot.ctx.fillRect(x, top - 2, left + width - x + 2, height + 4);
    plot.ctx.restore();
  }
}

class Chart {
  constructor(id) {
    this.figure = byId(id);
    this.holder = this.figure.querySelector(".plot");
    new ResizeObserver(() => this.plot?.setSize(this.size())).observe(this.holder);
  }

  size() {
    return { width: this.holder.clientWidth, height: this.holder.clientHeight };
  }

  clear() {
    this.plot?.destroy();
    this.plot = this.rows = this.look = null;
    this.figure.querySelectorAll("figcaption > :is(small, span)").forEach((node) => fill(node));
  }

  // `rows` start with a time, and have the value in `column`.
  draw(rows, column, [unit, factor, decimals], colour) {
    const look = [colour, unit].join();
    if (look !== this.look) {
      this.clear();
      Object.assign(this, { look, unit, decimals });
      this.plot = new uPlot(this.options(paint(colour)), [[], []], this.holder);
      fill(this.figure.querySelector("small"), unit);
    }
    const view = [state.flight.since, state.flight.heard, state.at].join();
    if (rows !== this.rows || view !== this.view) {
      Object.assign(this, { rows, view });
      const values = rows.map((row) => (row[column] === null ? null : row[column] * factor));
      this.plot.setData([rows.map(([time]) => time), values]);
    }
  }

  options(colour) {
    const fade = colour.replace("rgb(", "rgba(").replace(")", ", 0.12)");
    const span = () => {
      const { since = 0, heard = 0 } = state.flight ?? {};
      return [since, Math.max(heard, since + 60000)];
    };
    return {
      ...this.size(),
      ms: 1,
      tzDate: (time) => (format.isUtc() ? uPlot.tzDate(new Date(time), "Etc/UTC") : new Date(time)),
      padding: [8, 14, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, sync: { key: "flight" } },
      scales: { x: { range: span } },
      axes: axes(),
      series: [{}, { stroke: colour, fill: fade, width: 2, spanGaps: true }],
      hooks: { setCursor: [(plot) => this.read(plot)], draw: [veil] },
    };
  }

  read({ cursor, data: [times, values] }) {
    const [time, value] = [times[cursor.idx], values[cursor.idx]];
    const reading = Number.isFinite(value) && format.number(value, this.decimals);
    const text = reading && `${reading} ${this.unit} at ${format.seconds(time)}`;
    fill(this.figure.querySelector("figcaption > span"), text);
    if (this === charts[0]) {
      onCursor(time ?? null);
    }
  }

  point(time) {
    this.plot?.setCursor({ left: time === null ? -10 : this.plot.valToPos(time, "x"), top: 1 });
  }
}

const charts = ["altitude-chart", "rate-chart", "field-chart"].map((id) => new Chart(id));
const [altitude, rate, field] = charts;

export const followCursor = (listener) => (onCursor = listener);
export const moveCursor = (time) => charts.forEach((chart) => chart.point(time));

function drawField({ sensors }, colour) {
  const names = sensors.filter((sensor) => sensor.numeric).map(({ name }) => name);
  const chosen = wanted().field ?? names[0];
  const options = [...new Set([...names, chosen].filter(Boolean))];
  field.figure.hidden = !options.length;
  fill(
    byId("fields"),
    options.map((name) => element("option", { key: name, value: name }, name))
  );
  if (byId("fields").value !== chosen) {
    byId("fields").value = chosen;
  }
  if (state.field?.points.length) {
    field.holder.dataset.note = "";
    field.draw(state.field.points, 1, [state.field.unit, 1, 6], colour);
  } else {
    field.holder.dataset.note = state.field ? "This flight has no such readings." : "Loading…";
    field.clear();
  }
}

export function drawCharts() {
  const flight = !isChasing() && shown();
  const [tracked, sensed] = [flight?.track?.length, flight?.sensors?.some((s) => s.numeric)];
  show("dock", tracked || sensed);
  altitude.figure.hidden = rate.figure.hidden = !tracked;
  if (!tracked && !sensed) {
    charts.forEach((chart) => chart.clear());
    return;
  }
  const colour = colourOf(flight.payload);
  drawField(flight, colour);
  altitude.draw(flight.track, 3, format.unit("height"), colour);
  rate.draw(flight.track, 4, format.unit("rate"), colour);
}

byId("fields").onchange = ({ target }) => go(link({ field: target.value }));
addEventListener("preferences", () => charts.forEach((chart) => chart.clear()));

// Altitude, or any numeric field, against time.
import { byId, plotlyReady } from "./dom.js";
import { iso } from "./format.js";

// `rows` are [time, value].
export async function showChart(id, rows, color) {
  const Plotly = await plotlyReady();
  const trace = {
    // As text, since Plotly would show a number in the viewer's time zone.
    x: rows.map(([time]) => iso(time).slice(0, -1)),
    y: rows.map(([, value]) => value),
    mode: rows.length < 30 ? "lines+markers" : "lines",
    line: { color, width: 2 },
    hovertemplate: "%{y:,}<br>%{x|%H:%M:%S}<extra></extra>",
  };
  const axis = { gridcolor: "#e8ecf1", zeroline: false, fixedrange: true };
  const layout = {
    margin: { l: 52, r: 8, t: 6, b: 36 },
    font: { family: "system-ui, sans-serif", size: 11, color: "#5b6b7d" },
    xaxis: { ...axis, type: "date", tickangle: 0 },
    yaxis: { ...axis, tickformat: ",~r" },
    dragmode: false,
  };
  await Plotly.react(byId(id), [trace], layout, { displayModeBar: false, responsive: true });
}

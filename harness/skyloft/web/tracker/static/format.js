// Figures as people read them. A point is [time, latitude, longitude, altitude].

export const iso = (time) => new Date(time).toISOString().replace(".000", "");
export const clock = (time) => iso(time).slice(11, 19);
export const dateAndTime = (time) => `${iso(time).slice(0, 10)} ${clock(time).slice(0, 5)} UTC`;
export const count = (value) => Math.round(value).toLocaleString("en");
export const metres = (value) => (value === null ? "–" : `${count(value)} m`);
export const place = (point) => `${point[1].toFixed(4)}, ${point[2].toFixed(4)}`;

export function ago(time) {
  const seconds = Math.max(0, (Date.now() - time) / 1000);
  const units = [
    [31557600, "years"],
    [86400, "days"],
    [3600, "h"],
    [60, "min"],
  ];
  const [size, unit] = units.find(([length]) => seconds >= 2 * length) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit} ago`;
}

// Over the last half minute or so, since two points a second apart give mostly noise.
export function ascent(points) {
  const last = points.at(-1);
  const usable = (point) =>
    point[3] !== null && point[0] < last[0] && last[0] - point[0] <= 1800000;
  const earlier = points.filter(usable);
  const from = earlier.findLast((point) => last[0] - point[0] >= 30000) ?? earlier[0];
  if (!from || last[3] === null) {
    return "–";
  }
  const rate = ((last[3] - from[3]) / (last[0] - from[0])) * 1000;
  return `${Math.abs(rate) < 0.05 ? "" : rate > 0 ? "↑ " : "↓ "}${Math.abs(rate).toFixed(1)} m/s`;
}

export const details = (info) =>
  Object.entries(info ?? {})
    .filter(([key, value]) => key !== "callsign" && value !== "" && value !== null)
    .map(([key, value]) => `${key}: ${typeof value === "object" ? JSON.stringify(value) : value}`)
    .join(" · ");

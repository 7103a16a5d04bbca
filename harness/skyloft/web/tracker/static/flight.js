// What the page knows of one flight, and how live sentences change it.
import * as api from "./api.js";
import { iso } from "./format.js";

const RECENT_SHOWN = 25;

// Adds a row to a list that is in time order, unless it is there already.
export function insert(rows, row) {
  const at = rows.findLastIndex((other) => other[0] <= row[0]) + 1;
  for (let i = at - 1; i >= 0 && rows[i][0] === row[0]; i--) {
    if (String(rows[i]) === String(row)) {
      return;
    }
  }
  rows.splice(at, 0, row);
}

export class Flight {
  points = [];
  count = 0;
  receptions = null;
  // The latest sentences by id. None later than `knownFrom` is missing.
  sentences = new Map();
  knownFrom = -Infinity;
  listeners = new Map();
  fields = new Set();
  field = null;
  values = [];

  constructor(payload, { start, end }) {
    Object.assign(this, { payload, start, end });
  }

  get query() {
    return { payload: this.payload, since: iso(this.start), until: iso(this.end) };
  }

  get peak() {
    return this.points.reduce((best, point) =>
      (point[3] ?? -Infinity) > (best[3] ?? -Infinity) ? point : best
    );
  }

  // The peak counts as the burst once the balloon has clearly come down from it.
  get hasBurst() {
    return this.peak !== this.points[0] && this.peak[3] - (this.points.at(-1)[3] ?? Infinity) > 500;
  }

  get recent() {
    return [...this.sentences.values()]
      .sort((a, b) => b.point[0] - a.point[0])
      .slice(0, RECENT_SHOWN);
  }

  // `show` is called as each part arrives. A long track comes as a sketch first.
  async load(wantedField, show) {
    Object.assign(this, await api.get("track", { ...this.query, sketch: "" }));
    await show();
    const [recent, listeners] = await Promise.all([
      api.get("recent", this.query),
      api.get("listeners", this.query),
    ]);
    this.sentences = new Map(recent.sentences.map((sentence) => [sentence.id, sentence]));
    this.knownFrom =
      this.sentences.size < this.count ? recent.sentences.at(-1).point[0] : -Infinity;
    this.listeners = new Map(listeners.map((listener) => [listener.callsign, listener]));
    this.fields = new Set(recent.fields);
    await show();
    if (!this.receptions) {
      Object.assign(this, await api.get("track", this.query));
    }
    this.receptions = new Map(this.receptions);
    await show();
    const sensors = recent.fields.filter((name) => name !== "sentence_id");
    await this.chart(this.fields.has(wantedField) ? wantedField : (sensors[0] ?? recent.fields[0]));
    await show();
  }

  async chart(name) {
    this.field = name ?? null;
    this.values = [];
    const values = name ? await api.get("field", { ...this.query, name }) : [];
    if (this.field === name) {
      this.values.forEach((value) => insert(values, value));
      this.values = values;
    }
  }

  // Returns false if the counts may now be off, as for a sentence from long ago.
  add(sentence) {
    const [time] = sentence.point;
    const before = this.sentences.get(sentence.id);
    insert(this.points, sentence.point);
    this.start = Math.min(this.start, time);
    this.end = Math.max(this.end, time);
    Object.keys(sentence.fields).forEach((name) => this.fields.add(name));
    this.field ??= [...this.fields][0] ?? null;
    if (Object.hasOwn(sentence.fields, this.field)) {
      insert(this.values, [time, sentence.fields[this.field]]);
    }
    if (!before && time <= this.knownFrom) {
      return false;
    }
    this.sentences.set(sentence.id, sentence);
    this.count += before ? 0 : 1;
    for (const callsign of sentence.receivers.filter(
      (heard) => !before?.receivers.includes(heard)
    )) {
      this.receptions.set(callsign, (this.receptions.get(callsign) ?? 0) + 1);
    }
    return true;
  }

  addListener({ isPosition, data }) {
    const { callsign, latitude, longitude, chase } = data;
    const news = isPosition ? { latitude, longitude, chase: Boolean(chase) } : { info: data };
    this.listeners.set(callsign, {
      latitude: null,
      ...this.listeners.get(callsign),
      callsign,
      ...news,
      about: true,
    });
  }

  // Those who heard the flight or were about at the time, the busiest first.
  get audience() {
    const heard = this.receptions instanceof Map ? this.receptions : new Map();
    const nearby = [...this.listeners.values()].filter(
      (known) => known.about && (known.latitude !== null || known.info)
    );
    return [...new Set([...heard.keys(), ...nearby.map((known) => known.callsign)])]
      .map((callsign) => ({
        latitude: null,
        ...this.listeners.get(callsign),
        callsign,
        heard: heard.get(callsign) ?? 0,
      }))
      .sort((a, b) => b.heard - a.heard);
  }
}

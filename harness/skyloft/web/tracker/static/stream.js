// The one connection that keeps the page up to date: lines of JSON, each a change to a value.
import { address, request } from "./requests.js";

// The gateway says something every two seconds.
const SILENCE = 7000;
const RETRY = 1000;

// The other half of patches.py.
function patched(old, change) {
  if ("keep" in change) {
    return [...old.slice(0, change.keep), ...change.add];
  }
  if ("keys" in change) {
    return Object.fromEntries([
      ...Object.entries(old).filter(([key]) => !change.gone.includes(key)),
      ...Object.entries(change.keys).map(([key, inner]) => [key, patched(old[key], inner)]),
    ]);
  }
  return change.is;
}

async function read(query, signal, onValues) {
  const silence = new AbortController();
  let timer;
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), SILENCE);
  };
  signal.onabort = () => silence.abort();
  wait();
  const response = await request(address("api/events", query), { signal: silence.signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const values = {};
  let rest = "";
  for (let piece; !(piece = await reader.read()).done && !signal.aborted; wait()) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    for (const [name, change] of lines.flatMap((line) => Object.entries(JSON.parse(line)))) {
      values[name] = patched(values[name], change);
    }
    // Apart, so that a fault in drawing is not taken for a lost connection.
    queueMicrotask(() => onValues(values));
  }
}

// Calls `onValues` with all that has arrived, and `onLost` whenever the connection fails or falls
// silent, after which it is made again. Returns the function that stops it.
export function watch(query, onValues, onLost) {
  const stop = new AbortController();
  (async () => {
    while (!stop.signal.aborted) {
      const error = await read(query, stop.signal, onValues).catch((thrown) => thrown);
      if (!stop.signal.aborted) {
        onLost(error);
        await new Promise((resume) => setTimeout(resume, RETRY));
      }
    }
  })();
  return () => stop.abort();
}

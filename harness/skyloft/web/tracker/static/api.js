// Talking to the gateway.

// Without any name and password that the page's own address may hold, which fetch refuses.
export const BASE = new URL(".", location.origin + location.pathname).href;
const SILENCE = 12000;

export const address = (path, query) => `${BASE}${path}?${new URLSearchParams(query)}`;

export async function get(path, query) {
  const response = await fetch(address(`api/${path}`, query));
  const body = await response.json();
  if (!response.ok) {
    throw new Error(body.reason);
  }
  return body;
}

// Calls `onEvent` for ever. A connection that fails or falls silent gives the state "lost".
export function listen(onEvent) {
  const source = new EventSource(`${BASE}api/events`);
  let watchdog = setTimeout(lose, SILENCE);
  function lose() {
    clearTimeout(watchdog);
    source.close();
    onEvent({ state: "lost" });
    setTimeout(listen, 1500, onEvent);
  }
  source.onerror = lose;
  source.onmessage = ({ data }) => {
    clearTimeout(watchdog);
    watchdog = setTimeout(lose, SILENCE);
    onEvent(JSON.parse(data));
  };
}

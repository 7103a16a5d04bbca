// Addresses, and single requests to the gateway.

// Without any name and password that the page's own address may hold.
export const BASE = new URL(".", location.origin + location.pathname).href;
const PATIENCE = 10000;

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  return BASE + path + (given.length ? `?${new URLSearchParams(given)}` : "");
}

// The response, or an error whose message can be shown, with the `status` if there was one.
export async function request(url, options) {
  const headers = { "Content-Type": "application/json", "X-Skyloft-Page": "1" };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw new Error("the gateway did not answer");
  });
  if (!response.ok) {
    const { status } = response;
    const { reason } = await response.json().catch(() => ({}));
    throw Object.assign(new Error(reason ?? `the gateway answered ${status}`), { status });
  }
  return response;
}

export async function get(path, query, patience = PATIENCE) {
  return (await request(address(path, query), { signal: AbortSignal.timeout(patience) })).json();
}

export async function post(path, body, patience = PATIENCE) {
  const options = {
    method: "POST",
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(patience),
  };
  return (await request(address(path), options)).json();
}

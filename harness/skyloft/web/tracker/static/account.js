// Signing in and out.
import { remember } from "./preferences.js";
import { BASE, post } from "./requests.js";

// The same view of the tracker, loaded afresh from an address with no password in it.
function reopen() {
  location.replace(BASE + location.search);
}

export async function signIn(name, password) {
  await post("sign-in", { name, password });
  reopen();
}

// The name and password of an address from `skyloft user add`, if the page was opened by one.
export function loginInAddress() {
  const { username, password } = new URL(document.baseURI);
  return username ? [username, password].map(decodeURIComponent) : null;
}

// Leaves nothing of the flight behind, and gives the sign-in form something to say.
export function leave(why) {
  remember("chase", null);
  remember("farewell", why);
  location.replace(`${BASE}sign-in${location.search}`);
}

export async function signOut() {
  await post("sign-out", {});
  leave("You have signed out.");
}

// The dialog of preferences and the account.
import { signOut } from "./account.js";
import { byId, fill, show } from "./dom.js";
import { prefer, preferences } from "./preferences.js";
import { BASE } from "./requests.js";
import { state } from "./state.js";

const form = byId("preferences");

form.onchange = ({ target }) => prefer({ [target.name]: target.value });
byId("open-settings").onclick = () => {
  for (const name of ["units", "zone", "theme"]) {
    form.elements[name].value = preferences[name];
  }
  const name = state.hello?.account.name;
  fill(byId("account"), name ? `Signed in as ${name}` : "You are not signed in.");
  show("sign-out", name);
  show("sign-in", !name);
  byId("sign-in").href = `${BASE}sign-in${location.search}`;
  byId("settings").showModal();
};
byId("sign-out").onclick = () =>
  signOut().catch((error) => fill(byId("account"), `Still signed in: ${error.message}.`));

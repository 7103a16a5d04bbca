// The sign-in form.
import { loginInAddress, signIn } from "./account.js";
import { byId, say } from "./dom.js";
import { capital } from "./format.js";
import { recall, remember } from "./preferences.js";
import { BASE } from "./requests.js";

const form = byId("sign-in");
const reason = (error) => `${capital(error.message)}.`;
const login = loginInAddress();

form.onsubmit = (event) => {
  event.preventDefault();
  const { name, password } = form.elements;
  signIn(name.value.trim(), password.value).catch((error) => say("refusal", reason(error)));
};

say("refusal", recall("farewell"));
remember("farewell", null);
if (login) {
  signIn(...login).catch((error) => {
    remember("farewell", reason(error));
    location.replace(`${BASE}sign-in${location.search}`);
  });
}

// The phone's own position, and sharing it as a chase car.
import { byId, fill, show } from "./dom.js";
import * as format from "./format.js";
import { prefer, preferences } from "./preferences.js";
import { post } from "./requests.js";
import { changed, state } from "./state.js";

const SHARE_EVERY = 15000;
// A position older than this is called old.
const FRESH = 60000;
const NEEDS_HTTPS =
  "The browser withholds your position because this page is not on HTTPS. " +
  "Copy and Navigate still work.";
let watching = null;
let problem = "";
let sharing = null;
let shared = null;
let outcome = "";

async function share() {
  const { own } = state;
  if (!sharing || !own || own === shared) {
    return;
  }
  const { latitude, longitude, time } = own;
  const callsign = byId("callsign").value.trim();
  try {
    await post("api/messages", {
      type: "LISTENER_TELEM",
      callsign,
      time_created: new Date(time).toISOString(),
      time_uploaded: new Date().toISOString(),
      data: { latitude, longitude, chase: true },
    });
    [shared, outcome] = [own, sharing ? `Others see you as ${callsign}.` : ""];
  } catch (error) {
    if (error.status < 429) {
      stopSharing();
    }
    outcome = `Not shared: ${error.message}.`;
  }
  changed();
}

function stopSharing() {
  clearInterval(sharing);
  [sharing, shared, outcome] = [null, null, ""];
}

function found({ coords: { latitude, longitude, accuracy }, timestamp: time }) {
  const first = !state.own;
  [state.own, problem] = [{ latitude, longitude, accuracy, time }, ""];
  changed();
  if (first) {
    share();
  }
}

function failed({ code, PERMISSION_DENIED }) {
  problem =
    code === PERMISSION_DENIED
      ? "The browser was not allowed to give your position. Allow it in this site's settings."
      : "Your position cannot be found just now.";
  changed();
}

export function locate(on) {
  if (on && watching === null && isSecureContext) {
    watching = navigator.geolocation.watchPosition(found, failed, { enableHighAccuracy: true });
  } else if (!on && watching !== null) {
    navigator.geolocation.clearWatch(watching);
    watching = state.own = null;
    stopSharing();
  }
}

function whereabouts() {
  const { own } = state;
  if (!isSecureContext || !own) {
    return isSecureContext ? problem || "Finding your position…" : NEEDS_HTTPS;
  }
  const age = Date.now() - own.time > FRESH ? `, ${format.ago(own.time, Date.now())}` : "";
  return `You: ${format.position(own)}${age}. ${outcome || problem}`;
}

export function drawPosition() {
  const account = state.hello?.account;
  const callsign = byId("callsign");
  fill(byId("whereabouts"), whereabouts());
  byId("whereabouts").className = isSecureContext && !problem ? "quiet" : "notice";
  show("sharing", isSecureContext && account?.uploads);
  callsign.defaultValue = preferences.callsign ?? account?.callsigns.at(-1) ?? "";
  callsign.readOnly = byId("share").ariaPressed = Boolean(sharing);
  fill(byId("share").lastChild, sharing ? "Stop sharing" : "Share position");
}

byId("sharing").onsubmit = (event) => {
  event.preventDefault();
  if (sharing) {
    stopSharing();
  } else {
    sharing = setInterval(share, SHARE_EVERY);
    share();
  }
  prefer({ callsign: byId("callsign").value });
};

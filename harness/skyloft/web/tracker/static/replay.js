// The slider that goes back through a flight. The gateway says how things stood at each moment.
import { byId, fill, icon, toast } from "./dom.js";
import * as format from "./format.js";
import { get } from "./requests.js";
import { changed, state } from "./state.js";

// The slider's steps, and the milliseconds that playing gives each.
const STEPS = 1000;
const PACE = 50;
const slider = byId("moment");
let playing = null;
let asking = false;

// One request at a time, and always for the slider's latest time.
async function catchUp() {
  if (asking || state.at === null) {
    return;
  }
  const { at, flight } = state;
  asking = true;
  const query = { payload: flight.payload, flight: flight.address, at };
  const moment = await get("api/moment", query).catch((error) => error);
  asking = false;
  if (
    state.at !== null &&
    state.flight.payload === query.payload &&
    state.flight.address === query.flight
  ) {
    if (moment instanceof Error) {
      toast(`The replay stopped: ${moment.message}.`);
      endReplay();
    } else {
      state.moment = moment;
    }
    changed();
  }
  if (state.at !== at) {
    catchUp();
  }
}

function pause() {
  clearInterval(playing);
  playing = null;
}

export function endReplay() {
  pause();
  slider.value = STEPS;
  state.at = state.moment = null;
}

function seek(step) {
  slider.value = step;
  if (step >= STEPS || !state.flight?.address) {
    endReplay();
  } else {
    const { start, end } = state.flight;
    state.at = Math.round(start + ((end - start) * step) / STEPS);
    catchUp();
  }
  changed();
}

slider.oninput = () => seek(slider.valueAsNumber);
byId("latest").onclick = () => seek(STEPS);
byId("play").onclick = () => {
  if (playing) {
    pause();
    changed();
  } else {
    playing = setInterval(() => seek(slider.valueAsNumber + 4), PACE * 4);
    seek(slider.valueAsNumber % STEPS);
  }
};

export function drawReplay() {
  const time = state.at ?? state.flight?.end;
  const text = time ? `${format.seconds(time)} ${format.zone()}` : "";
  byId("replay").hidden = !state.flight?.address;
  byId("latest").disabled = state.at === null;
  byId("play").ariaLabel = playing ? "Pause" : "Replay";
  fill(byId("play"), icon(playing ? "pause" : "play"));
  fill(byId("moment-time"), text);
  slider.ariaValueText = text;
  slider.style.setProperty("--done", `${(slider.valueAsNumber / STEPS) * 100}%`);
}
